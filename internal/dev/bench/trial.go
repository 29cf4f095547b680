//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const perModule = 20 // instances in a module of the fleet

func (b *bench) blockedPlan(flags ...string) step {
	return b.viaTfstage(append([]string{"plan"}, flags...)...)
}

// withWholeTrial fails a side whose plan has fallen back, which would look fast.
func withWholeTrial(dir string, side func() (cost, error)) func() (cost, error) {
	return func() (cost, error) {
		spent, err := side()
		if err != nil {
			return spent, err
		}
		report, err := os.ReadFile(filepath.Join(dir, "report.json"))
		if err == nil && (!strings.Contains(string(report), `"trial"`) || strings.Contains(string(report), `"untried"`)) {
			err = errors.New("the trial plan is missing, or has left a part out")
		}
		return spent, err
	}
}

// besideNoTrial compares a plan with one that makes no trial plan. sideOf says how each is run.
func (b *bench) besideNoTrial(work, dir string, sideOf func(step) func() (cost, error)) error {
	costs, err := b.alternate(
		withWholeTrial(dir, sideOf(b.blockedPlan("-report=report.json"))),
		sideOf(b.blockedPlan("-report=report.json", "-trial-plan=false")))
	if err == nil {
		row("`plan` against `-trial-plan=false`, "+work, "s", costs[0].seconds, costs[1].seconds, "≤ 1.6×")
	}
	return err
}

func (b *bench) trial() error {
	dir, err := b.fleet(b.instances / perModule)
	if err != nil {
		return err
	}
	return b.besideNoTrial(fmt.Sprint(b.instances, " instances"), dir, func(plan step) func() (cost, error) { return fromNothing(dir, nil, plan) })
}

func (b *bench) trialOfECS() error {
	dir, err := b.ecsSecret()
	if err != nil {
		return err
	}
	return b.besideNoTrial("`ecs-secret`", dir, func(plan step) func() (cost, error) { return onNewMock(dir, plan) })
}

func (b *bench) trialGrowth() error {
	replay, err := b.replay()
	if err != nil {
		return err
	}
	var sides []func() (cost, error)
	for _, instances := range []int{10 * b.instances, b.instances} {
		dir, err := b.fleet(instances / perModule)
		if err != nil {
			return err
		}
		side := withWholeTrial(dir, fromNothing(dir, nil, step{[]string{b.tfstage, replay, "plan", "-report=report.json"}, 0}))
		if _, err := side(); err != nil {
			return err
		}
		sides = append(sides, side)
	}
	costs, err := b.alternate(sides...)
	if err == nil {
		work := fmt.Sprintf("`plan` with a trial, %d against %d", 10*b.instances, b.instances)
		row("Own time of "+work, "s", costs[0].seconds, costs[1].seconds, "≤ 12×")
		row("Own memory of "+work, "MB", costs[0].megabytes, costs[1].megabytes, "≤ 12×")
	}
	return err
}
