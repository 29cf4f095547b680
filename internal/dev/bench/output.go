//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// levels counts the lines of explain for a chain in which each blocker waits for the one before.
func (b *bench) levels() error {
	var lines []float64
	for _, depth := range []int{20, 2} {
		config := "resource \"terraform_data\" \"l0\" { count = 1 }\n"
		for level := range depth {
			config += fmt.Sprintf("resource \"terraform_data\" \"l%d\" { for_each = toset([for x in terraform_data.l%d : x.id]) }\n", level+1, level)
		}
		dir, err := b.project(map[string]string{"main.tf": config})
		if err != nil {
			return err
		}
		if _, err := execute(dir, nil, b.viaTfstage("explain")); err != nil {
			return err
		}
		printed, err := os.ReadFile(filepath.Join(dir, "output.log"))
		if err != nil {
			return err
		}
		lines = append(lines, float64(bytes.Count(printed, []byte("\n"))))
	}
	row("Lines of `explain`, 20 levels against 2", "lines", lines[0], lines[1], "≤ 15×")
	return nil
}

func (b *bench) blockers() error {
	return b.ownTimeTenfold("Own time of `explain`, 300 blockers against 30", 30, step{argv: []string{"explain"}}, func(size int) string {
		var config strings.Builder
		for i := range size {
			fmt.Fprintf(&config, "resource \"terraform_data\" \"a%d\" {}\n", i)
			fmt.Fprintf(&config, "resource \"terraform_data\" \"b%d\" { for_each = toset([terraform_data.a%[1]d.id]) }\n", i)
		}
		return config.String()
	})
}

func (b *bench) rendering() error {
	plan := step{[]string{"plan", "-trial-plan=false"}, 0}
	return b.ownTimeTenfold("Own time of `plan`, a diff of 50,000 lines against 5,000", 5000, plan, func(size int) string {
		return fmt.Sprintf(`
resource "terraform_data" "long" { input = flatten([for i in range(%d) : [for j in range(100) : "line-${i}-${j}"]]) }
resource "terraform_data" "blocked" { for_each = toset([terraform_data.long.id]) }
`, size/100)
	})
}

// ownTimeTenfold compares a command of tfstage's on a configuration of some size with one of ten times that.
func (b *bench) ownTimeTenfold(work string, size int, command step, configOf func(size int) string) error {
	replay, err := b.replay()
	if err != nil {
		return err
	}
	command.argv = append([]string{b.tfstage, replay}, command.argv...)
	var sides []func() (cost, error)
	for _, size := range []int{10 * size, size} {
		dir, err := b.project(map[string]string{"main.tf": configOf(size)})
		if err != nil {
			return err
		}
		side := fromNothing(dir, nil, command)
		if _, err := side(); err != nil {
			return err
		}
		sides = append(sides, side)
	}
	costs, err := b.alternate(sides...)
	if err == nil {
		row(work, "s", costs[0].seconds, costs[1].seconds, "≤ 12×")
	}
	return err
}
