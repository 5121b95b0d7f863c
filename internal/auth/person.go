package auth

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"gittasks/internal/fault"
	"gittasks/internal/secret"
)

// Person is who someone said they were when they signed in. The zero Person is git's user.
type Person struct {
	Name  string `json:"name,omitempty"`
	Email string `json:"email,omitempty"`
}

// NewPerson tidies a name and an optional email address, and checks that they
// are fit for a commit's author. An agent's name is refused, since its claims would be theirs.
func (s *Sessions) NewPerson(name, email string) (Person, error) {
	const longestName, longestEmail = 80, 254
	p := Person{Name: strings.Join(strings.Fields(norm.NFC.String(name)), " "), Email: strings.TrimSpace(email)}
	user, host, _ := strings.Cut(p.Email, "@")
	switch {
	case !strings.ContainsFunc(p.Name, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }):
		return Person{}, fault.New(fault.Invalid, "a name is needed").On("name").Remedy("Give the name by which the team knows you.")
	case len(p.Name) > longestName:
		return Person{}, fault.New(fault.Invalid, "that name is too long").On("name").Remedy("Give a shorter form of it.")
	case !fitsCommit(p.Name):
		return Person{}, fault.New(fault.Invalid, "git cannot record that name").On("name").Remedy("Give the name alone, without < or >.")
	case p.Email != "" && (user == "" || host == "" || len(p.Email) > longestEmail || !fitsCommit(p.Email) || strings.ContainsFunc(p.Email, unicode.IsSpace)):
		return Person{}, fault.New(fault.Invalid, "that is not an email address").On("email").Remedy("Give one such as dev@example.com, or none.")
	case secret.Redact(p.Name+" "+p.Email) != p.Name+" "+p.Email:
		return Person{}, fault.New(fault.Invalid, "the name or the address holds a key or a token").On("name").Remedy("Take it out, since both are committed.")
	}
	stored, err := s.keys.read()
	if err != nil {
		return Person{}, err
	}
	if agent := stored.find(strings.TrimPrefix(p.Name, "@")); agent != nil {
		return Person{}, fault.New(fault.Conflict, "%s is the name of an agent", agent.Name).On("name").Remedy("Give your own name.")
	}
	return p, nil
}

func fitsCommit(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsAny(text, "<>") && !strings.ContainsFunc(text, unicode.IsControl)
}
