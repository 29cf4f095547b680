//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"tfstage/internal/dev/lab"
)

// shape is a source, a resource that it blocks, and a chain of bystanders, each with the seconds that it takes.
type shape struct {
	work            string
	source, blocked int
	bystanders      []int
}

var shapes = []shape{
	{work: "A slow source beside a slow bystander", source: 20, bystanders: []int{20}},
	{work: "A quick source, a slow bystander and a slow blocked resource", blocked: 20, bystanders: []int{20}},
	{work: "A slow source beside a slow chain, and a slow blocked resource", source: 12, blocked: 12, bystanders: []int{6, 6, 6, 6}},
}

func (s shape) configuration() string {
	sleep := func(name string, seconds int, extra string) string {
		return fmt.Sprintf("resource \"time_sleep\" %q {\n  create_duration = \"%ds\"\n  %s\n}\n", name, seconds, extra)
	}
	text := "variable \"known\" { default = false }\n" + sleep("source", s.source, "") +
		sleep("blocked", s.blocked, `for_each = toset([var.known ? "key" : time_sleep.source.id])`)
	after := ""
	for i, seconds := range s.bystanders {
		text += sleep(fmt.Sprint("bystander_", i), seconds, after)
		after = fmt.Sprintf("depends_on = [time_sleep.bystander_%d]", i)
	}
	return text
}

func (b *bench) fastest() error {
	if _, err := lab.Installed("mirror"); err != nil {
		return err
	}
	for _, s := range shapes {
		dir, err := b.project(map[string]string{"main.tf": s.configuration()})
		if err != nil {
			return err
		}
		// Each round's first side writes the report that the second is packed by.
		costs, err := b.alternate(
			fromNothing(dir, nil, b.viaTfstage("apply", "-auto-approve", "-report=report.json")),
			fromNothing(dir, nil, b.viaTfstage("apply", "-auto-approve", "-strategy=fastest", "-timings=report.json")),
			fromNothing(dir, nil, b.viaTfstage("apply", "-auto-approve", "-strategy=eager")),
			fromNothing(dir, nil, b.viaEngine("apply", "-auto-approve", "-var=known=true")))
		if err != nil {
			return err
		}
		peer := costs[3].seconds
		row(s.work+", `fastest`", "s", costs[1].seconds, peer, "≤ 1.25×")
		row("(`minimal`)", "s", costs[0].seconds, peer, "")
		row("(`eager`)", "s", costs[2].seconds, peer, "")
	}
	return nil
}

func (*bench) simulated() error {
	cmd := exec.Command("go", "test", "./stage/internal/timing", "-run=^$", "-bench=SimulatedPackings", "-benchtime=1x")
	cmd.Dir, cmd.Stdout, cmd.Stderr = lab.Root(), os.Stdout, os.Stderr
	return cmd.Run()
}

// packing has 5,000 blocks in chains of ten, with durations of 1 to 50 s, beside one blocker.
func (b *bench) packing() error {
	var config, changes strings.Builder
	config.WriteString("resource \"terraform_data\" \"blocked\" { for_each = toset([terraform_data.r9.id]) }\n")
	for i := range 5000 {
		input := "null"
		if i%10 > 0 {
			input = fmt.Sprintf("terraform_data.r%d.id", i-1)
		}
		fmt.Fprintf(&config, "resource \"terraform_data\" \"r%d\" { input = %s }\n", i, input)
		fmt.Fprintf(&changes, `,{"address":"terraform_data.r%d","action":"create","seconds":%d}`, i, 1+i*37%50)
	}
	dir, err := b.project(map[string]string{
		"main.tf": config.String(), "report.json": `{"format_version":1,"outcome":"converged","stages":[{"changes":[` + changes.String()[1:] + "]}]}",
	})
	if err != nil {
		return err
	}
	replay, err := b.replay()
	if err != nil {
		return err
	}
	minimal := fromNothing(dir, nil, step{argv: []string{b.tfstage, replay, "explain"}})
	if _, err := minimal(); err != nil {
		return err
	}
	costs, err := b.alternate(fromNothing(dir, nil, step{argv: []string{b.tfstage, replay, "explain", "-strategy=fastest", "-timings=report.json"}}), minimal)
	if err == nil {
		row("Own time of `explain` for 5,000 blocks, `fastest` against `minimal`", "s", costs[0].seconds, costs[1].seconds, "under 1 s")
	}
	return err
}
