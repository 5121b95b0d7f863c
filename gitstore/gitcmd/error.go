package gitcmd

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"gittasks/internal/fault"
)

// Error is a git that ran and failed.
type Error struct {
	subcommand string
	code       int
	status     string
	stderr     string
}

// Error keeps git's diagnosis and leaves out its advice and tracing.
func (e *Error) Error() string {
	var causes []string
	for line := range strings.Lines(e.stderr) {
		if level, cause, _ := strings.Cut(line, ": "); level == "fatal" || level == "error" {
			causes = append(causes, strings.TrimSpace(cause))
		}
	}
	if len(causes) == 0 {
		causes = []string{strings.TrimSpace(e.status + " " + e.stderr)}
	}
	return "git " + e.subcommand + ": " + strings.Join(causes, "; ")
}

// ExitCode is the code with which git failed, or 0 for any other outcome.
func ExitCode(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.code
	}
	return 0
}

// Stderr is what a git that failed printed there, or "" for any other outcome.
func Stderr(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.stderr
	}
	return ""
}

// IgnoreExit drops the error of a git that ran, for a question where any failure means no.
func IgnoreExit(err error) error {
	if ExitCode(err) != 0 {
		return nil
	}
	return err
}

// ExplainWrite adds the remedy to the usual reasons why we, or git, cannot write.
func ExplainWrite(err error) error {
	if err == nil || fault.From(err).Code != fault.Internal {
		return err
	}
	said := strings.ToLower(err.Error())
	because := func(causes ...syscall.Errno) bool {
		for _, cause := range causes {
			if errors.Is(err, cause) || strings.Contains(said, cause.Error()) {
				return true
			}
		}
		return false
	}
	switch {
	// Git gives no cause when it cannot fill a ref's lock file, and has its own words for an index or a pack.
	case because(syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG) || strings.Contains(said, "couldn't write '") || strings.Contains(said, "out of diskspace"):
		return fault.New(fault.Limit, "there is no room to write: %w", err).Remedy("Free some disk space, and try again.")
	case errors.Is(err, fs.ErrPermission) || because(syscall.EACCES, syscall.EROFS):
		return fault.New(fault.ReadOnly, "the repository cannot be written: %w", err).
			Remedy("Give this user, or its sandbox, write access to the worktree and its git directory.")
	}
	return err
}

// ShellWord quotes text for a command that a remedy tells the user to run.
func ShellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:@+="
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
