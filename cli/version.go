package cli

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"gittasks/internal/config"
	"gittasks/internal/engine"
)

// .goreleaser.yaml sets these through the linker.
var releaseVersion, releaseCommit string

type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Format   int    `json:"format"` // the newest store format that this build reads
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func buildInfo() build {
	b := build{Version: releaseVersion, Commit: releaseCommit, Format: config.SharedFormat, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "(devel)" {
			b.Version = cmp.Or(b.Version, info.Main.Version)
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = cmp.Or(b.Commit, setting.Value)
			}
		}
	}
	b.Version = cmp.Or(b.Version, "devel")
	return b
}

func (a *app) versionCommand() *cobra.Command {
	return a.command("version", "Report this build").does(func(context.Context) error {
		return answer(a, engine.Reply[build]{OK: true, Data: buildInfo()}, nil, func(b build) {
			if b.Commit != "" {
				b.Version += " (" + short(b.Commit) + ")"
			}
			a.out.Linef("git-tasks %s, store format %d, %s, %s", b.Version, b.Format, b.Go, b.Platform)
		})
	})
}
