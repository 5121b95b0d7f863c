package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gittasks/internal/exchange/checklist"
	"gittasks/internal/exchange/foreign"
	"gittasks/internal/exchange/loose"
	"gittasks/internal/exchange/sheet"
	"gittasks/internal/fault"
	"gittasks/internal/mdfile"
)

// Progress hears that done steps of a total are finished. It may be nil.
type Progress func(stage string, done, total int)

// Report calls p, if there is one.
func (p Progress) Report(stage string, done, total int) {
	if p != nil {
		p(stage, done, total)
	}
}

// Stdin is the path that messages give for standard input.
const Stdin = "stdin"

// Read understands a file or a tool's folder, or finds one in a project folder.
func Read(path string, options Options, progress Progress) (*Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() { // A pipe can be read only once.
		file, err := os.Open(path)
		if err != nil {
			return nil, unreadable(path, err)
		}
		defer func() { _ = file.Close() }()
		return ReadFrom(file, path, options)
	}
	named := path
	var place found
	if info.IsDir() {
		if place, err = find(path); err != nil {
			return nil, err
		}
		path = place.path
	} else if info.Size() > MaxBytes {
		return nil, tooLarge(path)
	}
	s, err := newSource(path, options)
	switch {
	case err != nil:
	case len(place.checklists) > 0:
		err = s.readChecklists(place.checklists, progress)
	case isBacklog(path):
		s.Tool = Backlog
		err = s.readBacklog(os.DirFS(path), progress)
	default:
		err = s.open()
	}
	if err != nil {
		return nil, err
	}
	s.again = func() (*Source, error) { return Read(named, options, progress) }
	for _, other := range place.passedOver {
		s.LeftBehind = append(s.LeftBehind, other+", which is another source: name it to import it")
	}
	return s, s.checkOptions()
}

// ReadFrom is Read for one file that is open already. The path is for messages.
func ReadFrom(file io.Reader, path string, options Options) (*Source, error) {
	if _, err := newSource(path, options); err != nil { // Nobody should type the input before learning of a bad option.
		return nil, err
	}
	data, err := readText(file, path)
	if err != nil {
		return nil, err
	}
	return parse(data, path, options)
}

func parse(data []byte, path string, options Options) (*Source, error) {
	s, err := newSource(path, options)
	if err == nil {
		err = s.read(data)
	}
	if err != nil {
		return nil, err
	}
	s.again = func() (*Source, error) { return parse(data, path, options) }
	return s, s.checkOptions()
}

func (s *Source) checkOptions() error {
	if s.Tool != CSV && len(s.columns) > 0 {
		return fault.New(fault.Usage, "%s is from %s, and has no columns to map", s.Path, s.Tool.Title()).On("map")
	}
	return nil
}

func (s *Source) open() error {
	file, err := os.Open(s.Path)
	if err != nil {
		return unreadable(s.Path, err)
	}
	defer func() { _ = file.Close() }()
	data, err := readText(file, s.Path)
	if err != nil {
		return err
	}
	return s.read(data)
}

var startsAsJSON = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(\{|/[/*]|\[\s*([{\["]|\]\s*$))`) })

// read tells JSON, tables and checklists apart by their content, since stdin has no name.
func (s *Source) read(data []byte) error {
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return fault.New(fault.Invalid, "%s is empty", s.Path).On("path").Remedy(whatWorks)
	case isBackup(data):
		s.Tool, s.KeepsIDs = GitTasks, true
		return s.readBackup(data)
	case startsAsJSON().Match(data) || foreign.HasExtension(s.Path, ".json") || isLinesName(s.Path):
		return s.readJSON(data)
	}
	text := mdfile.ToLF(string(data))
	header := sheet.FindHeader(text, s.scoreHeader)
	isTable := foreign.HasExtension(s.Path, ".csv", ".tsv") || len(s.columns) > 0
	// A table's cells may hold checklists, and a markdown file may hold a table.
	if isTable || !foreign.IsMarkdownName(s.Path) && len(header.Cells) > 1 && header.Cells[0] != "" && s.holdTasks(header.Cells, s.findColumns(header.Cells)) {
		return s.readTable(text, header)
	}
	if doc := checklist.Parse(text); doc.HasBoxes() {
		return s.readChecklist(s.locateChecklist(s.Path), text, doc)
	}
	if s.Path == Stdin && header.Line == 1 && len(header.Cells) > 1 {
		return s.readTable(text, header) // which names the columns as it refuses them
	}
	return seemsToBe(s.Path, foreign.Text(s.Path, text))
}

// readText reads up to MaxBytes as UTF-8, or as what a byte order mark says.
func readText(file io.Reader, path string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > MaxBytes {
		return nil, tooLarge(path)
	}
	if what := foreign.Binary(data); what != "" {
		return nil, seemsToBe(path, what)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, unreadable(path, err)
	}
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fault.New(fault.Invalid, "%s: line %d is not UTF-8 text", path, number).
				Remedy("Save the file as UTF-8, which a spreadsheet calls \"CSV UTF-8\", and import again.")
		}
	}
	return data, nil
}

const whatWorks = "Name a markdown checklist, a CSV file, GitHub's issues as JSON, Taskwarrior's export, what `git tasks export` wrote, " +
	"or a project that uses Task Master, Backlog.md, beads, spec-kit, Kiro or OpenSpec."

func unreadable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.NotFound, "%s does not exist", path).On("path").Remedy(whatWorks)
	}
	return fault.New(fault.Invalid, "cannot read %s: %w", path, err).On("path")
}

const splitIt = "Split the source, and import each part."

func tooLarge(path string) error {
	return fault.New(fault.Limit, "%s passes the limit of %d MiB an import", path, MaxBytes>>20).On("path").Remedy(splitIt)
}

func notJSON(path string, data []byte, format string, args ...any) error {
	if at := bytes.Index(append([]byte("\n"), data...), []byte("\n<<<<<<< ")); at >= 0 {
		return conflicted(path, loose.LineAt(data, at))
	}
	return fault.New(fault.Invalid, "%s is not valid JSON: %s", path, fmt.Sprintf(format, args...)).
		Remedy("Correct that place, and import again.")
}
