//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"tfstage/internal/dev/lab"
)

// project writes files to a new folder and initialises it.
func (b *bench) project(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(b.scratch, "project-")
	if err != nil {
		return "", err
	}
	content := fstest.MapFS{}
	for name, text := range files {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, content); err != nil {
		return "", err
	}
	_, err = execute(dir, nil, b.viaEngine("init"))
	return dir, err
}

// fromNothing returns a side that runs steps on an empty state.
func fromNothing(dir string, env []string, steps ...step) func() (cost, error) {
	return func() (cost, error) {
		if err := os.RemoveAll(filepath.Join(dir, "terraform.tfstate")); err != nil {
			return cost{}, err
		}
		return execute(dir, env, steps...)
	}
}

func (b *bench) unblocked() error {
	dir, err := b.project(map[string]string{"main.tf": "resource \"terraform_data\" \"item\" {\n count = 1000\n input = count.index\n}\n"})
	if err != nil {
		return err
	}
	costs, err := b.alternate(
		fromNothing(dir, nil, b.viaTfstage("apply", "-auto-approve")),
		fromNothing(dir, nil, b.viaEngine("apply", "-auto-approve")),
		fromNothing(dir, nil, b.viaEngine("plan", "-out=saved"), b.viaEngine("apply", "saved")))
	if err == nil {
		row("1,000 resources, nothing blocked", "s", costs[0].seconds, costs[1].seconds, "≤ 1.03×")
		row("(its floor: `plan -out` and `apply` by hand)", "s", costs[2].seconds, costs[1].seconds, "")
	}
	return err
}

// ecsSecret writes the ecs-secret configuration to a new folder and initialises it.
func (b *bench) ecsSecret() (string, error) {
	config := filepath.Join(lab.Root(), "internal", "dev", "bench", "testdata", "ecs-secret")
	ecs, ecsErr := lab.Installed("vendor/ecs-5.12.0")
	vpc, vpcErr := lab.Installed("vendor/vpc-5.19.0")
	dir, dirErr := os.MkdirTemp(b.scratch, "ecs-")
	if err := errors.Join(ecsErr, vpcErr, dirErr); err != nil {
		return "", err
	}
	err := errors.Join(os.CopyFS(dir, os.DirFS(config)),
		os.CopyFS(filepath.Join(dir, "vendor", filepath.Base(ecs)), os.DirFS(ecs)), os.CopyFS(filepath.Join(dir, "vendor", filepath.Base(vpc)), os.DirFS(vpc)))
	if err == nil {
		_, err = execute(dir, nil, b.viaEngine("init"))
	}
	return dir, err
}

// onNewMock returns a side that runs steps on an empty state and an empty AWS mock.
func onNewMock(dir string, steps ...step) func() (cost, error) {
	return func() (cost, error) {
		env, stop, err := lab.StartService("aws", dir)
		if err != nil {
			return cost{}, err
		}
		defer stop()
		return fromNothing(dir, env, steps...)()
	}
}

func (b *bench) ecs() error {
	dir, err := b.ecsSecret()
	if err != nil {
		return err
	}
	const target = "-target=aws_secretsmanager_secret.token"
	costs, err := b.alternate(
		onNewMock(dir, b.viaTfstage("apply", "-auto-approve")),
		onNewMock(dir, b.viaEngine("apply", "-auto-approve", target), b.viaEngine("apply", "-auto-approve")))
	if err == nil {
		row("`ecs-secret` on the AWS mock", "s", costs[0].seconds, costs[1].seconds, "≤ 1.5×")
	}
	return err
}

func (b *bench) ecsPlan() error {
	dir, err := b.ecsSecret()
	if err != nil {
		return err
	}
	failing := b.viaEngine("plan", "-out=saved")
	failing.code = 1
	costs, err := b.alternate(onNewMock(dir, b.viaTfstage("plan", "-out=saved")), onNewMock(dir, failing))
	if err == nil {
		row("`plan -out` of `ecs-secret`, against the failed plan", "s", costs[0].seconds, costs[1].seconds, "≤ 4×")
	}
	return err
}

const slowPair = `
resource "terraform_data" "cluster" {
  input = ["a", "b"]
  provisioner "local-exec" { command = "sleep 10" }
}
resource "terraform_data" "database" {
  provisioner "local-exec" { command = "sleep 10" }
}
resource "terraform_data" "pool" { for_each = toset(terraform_data.cluster.output) }
`

func (b *bench) eager() error {
	dir, err := b.project(map[string]string{"main.tf": slowPair})
	if err != nil {
		return err
	}
	costs, err := b.alternate(
		fromNothing(dir, nil, b.viaTfstage("apply", "-auto-approve", "-strategy=eager")),
		fromNothing(dir, nil, b.viaEngine("apply", "-auto-approve", "-target=terraform_data.cluster"), b.viaEngine("apply", "-auto-approve")))
	if err == nil {
		row("Two 10 s resources, `eager`", "s", costs[0].seconds, costs[1].seconds, "≤ 0.65×")
	}
	return err
}

// fleet has 20 instances in each module instance, and each module instance is blocked by its own.
func (b *bench) fleet(modules int) (string, error) {
	return b.project(map[string]string{
		"main.tf": fmt.Sprintf("module \"site\" {\n source = \"./site\"\n for_each = toset([for i in range(%d) : \"site-${i}\"])\n name = each.key\n}\n", modules),
		"site/main.tf": `
variable "name" { type = string }
resource "terraform_data" "zones" { input = ["${var.name}-a", "${var.name}-b"] }
resource "terraform_data" "host" {
  count = 19
  input = "${var.name}-${count.index}"
}
locals { links = { for zone in terraform_data.zones.output : zone => terraform_data.host[*].id } }
resource "terraform_data" "link" { for_each = local.links }
`})
}

func (b *bench) explain() error {
	dir, err := b.fleet(500)
	if err != nil {
		return err
	}
	failing := b.viaEngine("plan", "-out=saved")
	failing.code = 1
	costs, err := b.alternate(fromNothing(dir, nil, b.viaTfstage("explain")), fromNothing(dir, nil, failing, b.viaEngine("show", "-json", "saved")))
	if err == nil {
		row("`explain`, 10,000 instances in 500 modules", "s", costs[0].seconds, costs[1].seconds, "≤ 1.15×")
	}
	return err
}

// replayScript runs the engine once for each kind of call, and from then on repeats
// what it printed. What is then left to measure is tfstage itself.
// A plan is full, targeted or a trial, and a show goes by the plan that it is of.
const replayScript = `#!/bin/sh
call=$1 saved=
case $1 in -chdir=*) call=trial-$2 ;; esac
for word; do case $word in -out=*) saved=${word#-out=} ;; -target=*) call=targeted ;; esac; done
if [ -n "$saved" ]; then : >"$saved"; echo "$call" >"$saved.call"; fi
if [ -e "$word.call" ]; then call=$call-$(cat "$word.call"); fi
if [ ! -e "$call.code" ]; then "ENGINE" "$@" >"$call.out" 2>"$call.err"; echo $? >"$call.code"; fi
cat "$call.out"; cat "$call.err" >&2; exit "$(cat "$call.code")"
`

// replay returns the flag for an engine that repeats its first answers.
func (b *bench) replay() (string, error) {
	script := filepath.Join(b.scratch, "replay")
	return "-engine=" + script, os.WriteFile(script, []byte(strings.Replace(replayScript, "ENGINE", b.engine, 1)), 0o755)
}

func (b *bench) growth() error {
	replay, err := b.replay()
	if err != nil {
		return err
	}
	var sides []func() (cost, error)
	for _, modules := range []int{500, 50} {
		dir, err := b.fleet(modules)
		if err != nil {
			return err
		}
		side := fromNothing(dir, nil, step{argv: []string{b.tfstage, replay, "explain"}})
		if _, err := side(); err != nil {
			return err
		}
		sides = append(sides, side)
	}
	costs, err := b.alternate(sides...)
	if err == nil {
		row("Own time, 10,000 against 1,000", "s", costs[0].seconds, costs[1].seconds, "≤ 12×")
		row("Own memory, 10,000 against 1,000", "MB", costs[0].megabytes, costs[1].megabytes, "≤ 12×, ≤ 300 MB")
	}
	return err
}
