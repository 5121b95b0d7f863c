package source

import (
	"io/fs"
	"strings"

	"gittasks/internal/exchange/loose"
	"gittasks/internal/fault"
	"gittasks/internal/mdfile"
	"gittasks/internal/task"
)

func readFile(dir fs.FS, name, shown string) (string, error) {
	file, err := dir.Open(name)
	if err != nil {
		return "", unreadable(shown, err)
	}
	defer func() { _ = file.Close() }()
	data, err := readText(file, shown)
	return mdfile.ToLF(string(data)), err
}

// readMarkdown gives the front matter and the body of a file.
func readMarkdown(dir fs.FS, name, shown string) (loose.Value, string, error) {
	text, err := readFile(dir, name, shown)
	if err != nil {
		return loose.Value{}, "", err
	}
	fields, body, conflictLine := loose.Markdown(text)
	if conflictLine > 0 {
		return loose.Value{}, "", conflicted(shown, conflictLine)
	}
	return fields, body, nil
}

// readSettings reads the first of some YAML files that exists. They only
// refine an import, so one that is missing or unreadable gives nothing.
func readSettings(dir fs.FS, names ...string) loose.Value {
	for _, name := range names {
		if info, err := fs.Stat(dir, name); err != nil || !info.Mode().IsRegular() || info.Size() > task.MaxFileBytes {
			continue
		}
		src, _ := readFile(dir, name, name)
		front, _ := mdfile.ParseFront("---\n" + strings.TrimPrefix(src, "---\n") + "\n---\n")
		return loose.FieldsOf(front)
	}
	return loose.Value{}
}

func conflicted(path string, line int) error {
	return fault.New(fault.Invalid, "%s: line %d is a git conflict marker", path, line).
		Remedy("Resolve the conflict, and import again.")
}
