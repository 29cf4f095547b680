# Without .git, git would describe a repository around this folder. An archive has its name in cli/archived.go.
VERSION ?= $(shell test -e .git && git describe --tags --match 'v[0-9]*.*.*' --always --dirty)
SEED ?= 1
RUNS ?= 200
FUZZTIME ?= 30s
PACKAGES ?= ./...
# One package at a time and two tests at once: never more than two engines.
GOTEST = go test -p 1 -parallel 2 -count 1 -timeout 60m

.PHONY: build demo test soak properties fuzz bench lint lab dist

build:
	go build -ldflags '-X tfstage/cli.release=$(VERSION)' -o tfstage .

demo: build
	@set -e; engine=$$(go run ./internal/dev/engine); \
	scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	cp examples/demo/main.tf "$$scratch"; \
	./tfstage -chdir="$$scratch" -engine="$$engine" apply -auto-approve

test:
	$(GOTEST) $(TESTFLAGS) $(PACKAGES)

soak:
	$(GOTEST) -timeout 4h -v ./internal/dev/e2e -run Soak -soak.runs=$(RUNS) -soak.seed=$(SEED)

properties:
	$(GOTEST) -v ./internal/dev/e2e -run Generated -generated.checks=$(RUNS) -rapid.seed=$(SEED)

fuzz:
	go test ./internal/model/addr -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./internal/model/addr -run '^$$' -fuzz FuzzKey -fuzztime $(FUZZTIME)
	go test ./internal/model/diag -run '^$$' -fuzz FuzzParseText -fuzztime $(FUZZTIME)

bench:
	go run ./internal/dev/bench $(BENCHFLAGS)

lint:
	go vet ./...
	golangci-lint run

lab:
	internal/dev/lab/scripts/setup core engines aws kube terragrunt

dist:
	VERSION='$(VERSION)' goreleaser release --snapshot --clean $(DISTFLAGS)
