package usage_test

import (
	"strings"
	"testing"

	"gittasks/cli"
	"gittasks/cli/usage"
	"gittasks/internal/fault"
)

func TestASlipIsAnsweredWithWhatToType(t *testing.T) {
	for line, want := range map[string]string{
		"create Login":          "`git tasks add TITLE`",
		"close k3f9 --reason x": "`git tasks done ID --note TEXT`",
		"lst":                   "`git tasks list`",
		"tag delete later":      "`git tasks tag rm NAME`",
		"tag renam a b":         "`git tasks tag rename`",
		"add x -d text":         "`--spec`",
		"add x --prio high":     "`--priority`",
		"edit k3f9 --label bug": "`--add-label`",
		"edit k3f9 --status x":  "`git tasks status ID STATUS`",
		"done k3f9 -m text":     "`--note`",
		"reject k3f9 -m text":   "`--reason`",
		"done k3f9 -force":      "`--force`",
		"done k3f9 --check all": `--check takes a whole number, not "all"`,
		"frobnicate":            "",
		"list --nothing":        "",
	} {
		root := cli.Commands()
		root.SetArgs(strings.Fields(line))
		cmd, err := root.ExecuteC()
		refusal := fault.From(usage.Explain(cmd, err, false))
		got := refusal.Message + " " + strings.Join(refusal.Remediation, " ")
		if !strings.Contains(got, want) || want == "" && strings.Contains(got, "Did you mean") {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestEverySuggestionIsAccepted(t *testing.T) {
	for words, ours := range usage.Suggested() {
		cmd, rest, err := cli.Commands().Find(strings.Fields(ours))
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil {
			t.Errorf("%s: %v", ours, err)
		}
		for word := range strings.FieldsSeq(words) {
			path := strings.Split(word, "/")
			if _, rest, err := cli.Commands().Find(path); err == nil && len(rest) == 0 {
				t.Errorf("%s is a command of ours", word)
			}
		}
	}
}
