package gitcmd

import "strings"

// Setting splits a record of `git config --list -z`. A key that has no value is true.
func Setting(record string) (key, value string) {
	key, value, hasValue := strings.Cut(record, "\n")
	if !hasValue {
		value = "true"
	}
	return key, value
}
