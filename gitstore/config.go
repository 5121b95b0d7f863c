package gitstore

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"gittasks/gitstore/gitcmd"
)

func readConfig(ctx context.Context, list *gitcmd.Command) (map[string]string, error) {
	records, err := list.Records(ctx)
	config := make(map[string]string, len(records))
	for _, record := range records {
		addSetting(config, record)
	}
	return config, err
}

func addSetting(config map[string]string, record string) {
	key, value := gitcmd.Setting(record)
	config[key] = value
}

// Config is the value of a git setting, or "" when it is unset.
func (r *Repo) Config(key string) string { return r.config[configKey(key)] }

// configKey spells a key as git lists it: only a subsection keeps its case.
func configKey(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return key
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

// ConfigBool is the value of a boolean git setting, or unset.
func (r *Repo) ConfigBool(key string, unset bool) bool {
	value, ok := r.config[configKey(key)]
	if !ok {
		return unset
	}
	switch strings.ToLower(value) {
	case "", "false", "no", "off", "0":
		return false
	}
	return true
}

// SetConfig sets a key in the repository's own configuration file.
func (r *Repo) SetConfig(ctx context.Context, key, value string) error {
	return r.changeConfig(ctx, "--replace-all", "--", key, value)
}

// UnsetConfig removes a key from the repository's own configuration file, if it is there.
func (r *Repo) UnsetConfig(ctx context.Context, key string) error {
	return r.changeConfig(ctx, "--unset-all", "--", key)
}

func (r *Repo) changeConfig(ctx context.Context, args ...string) error {
	const noSuchKey = 5
	change := r.Git(append([]string{"config", "--local"}, args...)...).Outliving(nil)
	for wait := gitcmd.NewBackoff(gitcmd.Patience); ; {
		err := change.Run(ctx)
		if err == nil || gitcmd.ExitCode(err) == noSuchKey {
			break
		}
		if !strings.Contains(gitcmd.Stderr(err), "File exists") {
			return gitcmd.ExplainWrite(err)
		}
		if err := wait.AwaitUnlocked(ctx, r.commonPath("config.lock")); err != nil {
			return err
		}
	}
	config, err := readConfig(ctx, r.GitAsConfigured("config", "-z", "--list"))
	if err == nil {
		r.config = config
	}
	return err
}

// The identity for commits where git has none.
const (
	fallbackName  = "git-tasks"
	fallbackEmail = "git-tasks@localhost"
)

// UserName is the name under which git commits, or "git-tasks" when it has none.
func (r *Repo) UserName() string {
	return cmp.Or(r.identity("author", "name"), fallbackName)
}

// identity is the "name" or "email" that git is given for the "author" or
// "committer". It is "" where git would have to guess from the host.
func (r *Repo) identity(role, part string) string {
	variable := identityVariable(role, part)
	var fromEnv, lastResort string
	if role != "author" || !gitcmd.CalledByGit() {
		fromEnv = os.Getenv(variable)
	}
	if part == "email" {
		lastResort = os.Getenv("EMAIL")
	}
	return cmp.Or(fromEnv, r.Config(role+"."+part), r.Config("user."+part), lastResort)
}

func identityVariable(role, part string) string { return strings.ToUpper("GIT_" + role + "_" + part) }

// MissingIdentity is the environment that fills in what git is not given.
func (r *Repo) MissingIdentity() []string {
	var env []string
	for _, role := range []string{"author", "committer"} {
		if r.identity(role, "name") == "" {
			env = append(env, identityVariable(role, "name")+"="+fallbackName)
		}
		if r.identity(role, "email") == "" {
			env = append(env, identityVariable(role, "email")+"="+fallbackEmail)
		}
	}
	return env
}

// Remotes lists the names of the configured remotes.
func (r *Repo) Remotes() []string {
	var names []string
	for key := range r.config {
		rest, isRemote := strings.CutPrefix(key, "remote.")
		if name, isURL := strings.CutSuffix(rest, ".url"); isRemote && isURL {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
