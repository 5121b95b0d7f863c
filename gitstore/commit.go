package gitstore

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"gittasks/gitstore/gitcmd"
	"gittasks/internal/fault"
)

// NewCommit is a commit to make.
type NewCommit struct {
	Tree Tree
	// Parents may hold "", which is passed over.
	Parents []string
	Message string
	// Author holds git's author variables, if the author is not the user.
	Author []string
	// Unsigned is for a commit that stays private.
	Unsigned bool
}

// AddCommit adds a commit with the identity, dates and signature that the user's own would have, and flushes the batch.
func (b *Batch) AddCommit(ctx context.Context, commit NewCommit) (string, error) {
	r, tree := b.store.repo, commit.Tree.root.hash()
	if tree == "" {
		tree = b.add(treeObject, nil)
	}
	parents := slices.DeleteFunc(slices.Clone(commit.Parents), func(parent string) bool { return parent == "" })
	sign := !commit.Unsigned && r.ConfigBool("commit.gpgSign", false)
	if people, ok := r.plainIdentities(time.Now()); ok && !sign && commit.Author == nil && isPlainText(commit.Message) {
		text := "tree " + tree + "\n"
		for _, parent := range parents {
			text += "parent " + parent + "\n"
		}
		return b.add(commitObject, []byte(text+people+"\n"+commit.Message)), b.Flush(ctx)
	}

	if err := b.Flush(ctx); err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if sign {
		args = append(args, "--gpg-sign")
	}
	hash, err := b.addWithGit(ctx, r.Git(args...).WithEnv(r.MissingIdentity()...).WithEnv(commit.Author...).WithInput([]byte(commit.Message)))
	if gitcmd.ExitCode(err) != 0 && sign {
		return "", fault.From(err).Remedy("commit.gpgSign is on here. Check that signing works for your own commits.")
	}
	return hash, err
}

// plainIdentities gives a commit's author and committer lines, which spares starting git. It reports
// false where git would do more than copy them: tidy a name, parse a date, or read a rule for the time zone.
func (r *Repo) plainIdentities(now time.Time) (lines string, ok bool) {
	for _, role := range []string{"author", "committer"} {
		name, email := r.identity(role, "name"), r.identity(role, "email")
		if !isPlainName(name) || !isPlainName(email) || os.Getenv(identityVariable(role, "date")) != "" {
			return "", false
		}
		lines += fmt.Sprintf("%s %s <%s> %d %s\n", role, name, email, now.Unix(), now.Format("-0700"))
	}
	return lines, !strings.ContainsAny(os.Getenv("TZ"), "0123456789")
}

func isPlainName(name string) bool {
	return name != "" && isPlainText(name) && !strings.ContainsAny(name, "<>\n\t\r") && strings.Trim(name, ` .,:;"'\`) == name
}

// isPlainText is false for the bytes that git refuses in a commit, or converts as if they were Latin-1.
func isPlainText(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool {
		return c < ' ' && !unicode.IsSpace(c) || c == unicode.ReplacementChar || unicode.Is(unicode.Noncharacter_Code_Point, c)
	})
}
