version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    depguard:
      # The layers in docs/architecture.md. Most imports that point up would be cycles, which the compiler refuses. These are the rest.
      rules:
        front-ends:
          list-mode: lax
          files: [$all, "!$test", "!${base-path}/cmd/**", "!${base-path}/cli/**", "!${base-path}/internal/manual/**"]
          deny:
            - {pkg: gittasks/mcp, desc: &wired only cli wires the front ends together}
            - {pkg: gittasks/cli, desc: *wired}
            - {pkg: gittasks/internal/web, desc: *wired}
            - {pkg: gittasks/internal/runner, desc: *wired}
            - {pkg: gittasks/internal/demo, desc: *wired}
        operations-only:
          list-mode: lax
          files: ["${base-path}/cli/**", "${base-path}/mcp/**", "${base-path}/internal/web/**", "!$test"]
          deny:
            - {pkg: gittasks/internal/store, desc: &through a front end reaches tasks through operations}
            - {pkg: gittasks/internal/claims, desc: *through}
            - {pkg: gittasks/internal/backend, desc: *through}
        engine:
          list-mode: lax
          files: ["${base-path}/internal/engine/**", "${base-path}/internal/backend/**", "${base-path}/internal/claims/**", "${base-path}/internal/store/**", "${base-path}/tags/**", "!$test"]
          deny:
            - {pkg: gittasks/internal/llm, desc: &area what serves one area belongs to its operations}
            - {pkg: gittasks/internal/setup, desc: *area}
        gitstore:
          list-mode: lax
          files: ["${base-path}/gitstore/**", "!$test"]
          allow:
            [gittasks/gitstore, gittasks/internal/atomicfile, gittasks/internal/proc, gittasks/internal/secret, gittasks/internal/fault,
            gittasks/internal/watch, gittasks/internal/warm, gittasks/internal/parallel]
          deny: [{pkg: gittasks/, desc: gitstore knows nothing of tasks}]
        no-git:
          list-mode: lax
          files: ["${base-path}/internal/{task,mdfile,config,query,secret,llm,auth,setup,atomicfile,proc,watch,warm,parallel,httpguard,fault}/**", "!$test"]
          deny: [{pkg: gittasks/gitstore, desc: &pure these packages work without a repository}, {pkg: gittasks/internal/engine, desc: *pure}]
        programs:
          list-mode: lax
          files: [
            $all, "!$test", "!${base-path}/gitstore/**", "!${base-path}/hooks/**", "!${base-path}/cli/editor.go", "!${base-path}/cli/pager.go",
            "!${base-path}/internal/proc/**", "!${base-path}/internal/llm/**", "!${base-path}/internal/runner/**",
            "!${base-path}/internal/test*/**", "!${base-path}/internal/bench/**"
          ]
          deny: [{pkg: os/exec, desc: "only gitstore runs git, and only these packages run or look for other programs"}]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
