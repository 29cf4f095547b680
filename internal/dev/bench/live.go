//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tfstage/internal/dev/lab"
)

// liveStack has objects that no change touches. Half of them are reads that sleep, which costs little CPU.
const liveStack = `
variable "zones" { default = 1 }
data "external" "elsewhere" {
  count   = %[1]d
  program = ["sh", "-c", "sleep $READ_SECONDS; echo {}"]
}
resource "terraform_data" "bystander" {
  count = %[1]d
  input = data.external.elsewhere[count.index].result
}
resource "terraform_data" "l1" { count = var.zones }
`

// With 250 reads, ten at a time, this makes 20 s.
const readSeconds = "0.8"

func (b *bench) live() error {
	if _, err := lab.Installed("mirror"); err != nil {
		return err
	}
	objects, change := b.instances/2, []string{"apply", "-auto-approve", "-var=zones=2"}
	for _, stages := range []int{3, 5} {
		staged, err := b.onLiveStack(liveChain(objects, stages, "x.id"), b.viaTfstage(change...))
		if err != nil {
			return err
		}
		plain, err := b.onLiveStack(liveChain(objects, stages, "key"), b.viaEngine(change...))
		if err != nil {
			return err
		}
		costs, err := b.alternate(staged, plain)
		if err != nil {
			return err
		}
		work := fmt.Sprintf("%d stages on a live stack of %d objects, against known keys", stages, objects)
		row(work, "s", costs[0].seconds, costs[1].seconds, "≤ 2.2×")
	}
	return nil
}

// liveChain adds levels to the stack. Each has an instance for every x of the one before, under the given key.
func liveChain(objects, levels int, key string) string {
	const level = `resource "terraform_data" "l%d" {
  for_each = { for key, x in terraform_data.l%d : %s => x.id }
  input    = each.value
}
`
	var config strings.Builder
	fmt.Fprintf(&config, liveStack, objects/2)
	for i := 1; i < levels; i++ {
		fmt.Fprintf(&config, level, i+1, i, key)
	}
	return config.String()
}

// onLiveStack builds a stack, and returns a side that makes a change to that same state each time.
func (b *bench) onLiveStack(config string, change step) (func() (cost, error), error) {
	dir, err := b.project(map[string]string{"main.tf": config})
	if err != nil {
		return nil, err
	}
	if _, err := execute(dir, []string{"READ_SECONDS=0"}, b.viaTfstage("apply", "-auto-approve")); err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "terraform.tfstate")
	built, err := os.ReadFile(file)
	return func() (cost, error) {
		if err := os.WriteFile(file, built, 0o600); err != nil {
			return cost{}, err
		}
		return execute(dir, []string{"READ_SECONDS=" + readSeconds}, change)
	}, err
}
