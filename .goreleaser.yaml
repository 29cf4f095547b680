version: 2
project_name: tfstage

env:
  # A snapshot, as from "make dist", needs no tag and takes its name from VERSION.
  - RELEASE={{ if .IsSnapshot }}{{ envOrDefault "VERSION" "" }}{{ else }}{{ .Tag }}{{ end }}

snapshot:
  # A package's version has to start with a number, which a commit need not.
  version_template: >-
    {{ if filter .Env.RELEASE "^v?[0-9]+[.]" }}{{ trimprefix .Env.RELEASE "v" }}{{ else }}0.0.0+{{ or .Env.RELEASE "snapshot" }}{{ end }}

before:
  hooks:
    - mkdir -p build/completions
    - sh -ec 'for shell in bash zsh fish; do go run . completion $shell >build/completions/tfstage.$shell; done'

builds:
  - targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X tfstage/cli.release={{ .Env.RELEASE }}"]
    hooks:
      post: go run ./internal/dev/notices {{ .Os }} {{ .Arch }} build/{{ .Os }}_{{ .Arch }}/THIRD-PARTY-NOTICES.txt

archives:
  - name_template: tfstage_{{ or .Env.RELEASE .Version }}_{{ .Os }}_{{ .Arch }}
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - docs
      - src: build/completions
        dst: completions
      - src: build/{{ .Os }}_{{ .Arch }}/THIRD-PARTY-NOTICES.txt
        strip_parent: true

nfpms:
  - formats: [deb, rpm]
    file_name_template: tfstage_{{ or .Env.RELEASE .Version }}_{{ .Os }}_{{ .Arch }}
    description: terraform apply, in as many stages as it takes
    # A deb has to have this field, and the project names nobody yet.
    maintainer: none
    section: admin
    contents:
      - src: README.md
        dst: /usr/share/doc/tfstage/README.md
      - src: docs
        dst: /usr/share/doc/tfstage/docs
        type: tree
      - src: build/{{ .Os }}_{{ .Arch }}/THIRD-PARTY-NOTICES.txt
        dst: /usr/share/doc/tfstage/THIRD-PARTY-NOTICES.txt
      - src: build/completions/tfstage.bash
        dst: /usr/share/bash-completion/completions/tfstage
      - src: build/completions/tfstage.fish
        dst: /usr/share/fish/vendor_completions.d/tfstage.fish
      # zsh has to source this one; it cannot autoload it.
      - src: build/completions/tfstage.zsh
        dst: /usr/share/tfstage/tfstage.zsh

checksum:
  name_template: SHA256SUMS

release:
  prerelease: auto
  # The repository that runs the workflow. Without these, even "goreleaser check" needs a remote.
  github:
    owner: '{{ dir (envOrDefault "GITHUB_REPOSITORY" "") }}'
    name: '{{ base (envOrDefault "GITHUB_REPOSITORY" "") }}'
