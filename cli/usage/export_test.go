package usage

// Suggested gives every command that Explain can suggest in place of another tool's, by those words.
func Suggested() map[string]string {
	all := map[string]string{}
	for _, row := range commands {
		all[row.words] = row.ours
	}
	return all
}
