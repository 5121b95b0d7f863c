# Builds a release of the tagged commit into dist/. See docs/install.md.
# GITHUB_REPOSITORY, as OWNER/NAME, says where the release will be published.
# Every time, owner and mode is fixed, so that the same commit gives the same bytes.
version: 2
project_name: git-tasks

env:
  - CGO_ENABLED=0
  - GOWORK=auto # go.work makes the binary start faster.
  - GOFLAGS=-trimpath -buildvcs=false

before:
  hooks:
    - .ci/release-files

builds:
  - main: ./cmd/git-tasks
    binary: bin/git-tasks
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags: -s -w -X gittasks/cli.releaseVersion={{ .Version }} -X gittasks/cli.releaseCommit={{ .FullCommit }}

archives:
  - name_template: git-tasks_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: { owner: root, group: root, mode: 0755 }
    files:
      - src: share
        dst: share
        info: { owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}" }

nfpms:
  - formats: [deb, rpm]
    file_name_template: git-tasks_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    description: &description Task store in git for coding agents and the people who work with them
    homepage: &homepage https://github.com/{{ .Env.GITHUB_REPOSITORY }}
    maintainer: The git-tasks authors
    license: MIT
    section: vcs
    bindir: /usr # The binary's name adds bin/.
    mtime: "{{ .CommitDate }}"
    rpm:
      buildhost: localhost
    overrides:
      deb:
        dependencies: ["git (>= 1:2.39)"]
      rpm:
        dependencies: ["git-core >= 2.39"]
    contents:
      - src: share/man/man1/*
        dst: /usr/share/man/man1/
        file_info: &dated { mtime: "{{ .CommitDate }}" }
      - src: share/bash-completion/completions/git-tasks
        dst: /usr/share/bash-completion/completions/
        file_info: *dated
      - src: share/fish/vendor_completions.d/git-tasks.fish
        dst: /usr/share/fish/vendor_completions.d/
        file_info: *dated
      - src: share/zsh/site-functions/_git-tasks
        dst: /usr/share/zsh/vendor-completions/
        packager: deb
        file_info: *dated
      - src: share/zsh/site-functions/_git-tasks
        dst: /usr/share/zsh/site-functions/
        packager: rpm
        file_info: *dated
      - src: share/doc/git-tasks
        dst: /usr/share/doc/git-tasks
        type: tree
        file_info: *dated

# goreleaser now prefers casks, but macOS quarantines a cask's binary, and ours is not notarised.
brews:
  - description: *description
    homepage: *homepage
    license: MIT
    repository: &repository
      owner: '{{ dir .Env.GITHUB_REPOSITORY }}'
      name: '{{ base .Env.GITHUB_REPOSITORY }}'
    skip_upload: true
    dependencies:
      - name: git
    install: |
      bin.install "bin/git-tasks"
      man1.install Dir["share/man/man1/*"]
      bash_completion.install "share/bash-completion/completions/git-tasks"
      zsh_completion.install "share/zsh/site-functions/_git-tasks"
      fish_completion.install "share/fish/vendor_completions.d/git-tasks.fish"
      doc.install Dir["share/doc/git-tasks/*"]
    test: |
      assert_match version.to_s, shell_output("#{bin}/git-tasks version")

checksum:
  name_template: git-tasks_{{ .Version }}_checksums.txt

# CHANGELOG.md has the notes, so a release stays a draft until they are pasted in.
changelog:
  disable: true
release:
  github: *repository
  draft: true
  prerelease: auto
