package stage_test

import (
	"context"
	"fmt"
	"log"

	"tfstage/graph"
	"tfstage/runner"
	"tfstage/stage"
	"tfstage/state"
)

// creationsOnly approves every stage that destroys nothing.
type creationsOnly struct{}

func (creationsOnly) Approve(_ context.Context, s *stage.Stage) error {
	for _, change := range s.Changes {
		if change.Destroys() {
			return &stage.Stop{Outcome: stage.Declined, Message: "it would destroy " + change.Addr.String()}
		}
	}
	return nil
}

func (creationsOnly) ApproveCommand(context.Context) error { return nil }

func (creationsOnly) Variable(context.Context, string, string, bool) (string, bool) { return "", false }

// This builds one module of the configuration in the folder "network".
func ExampleApply() {
	const dir = "network"
	var module graph.Addr
	if err := module.UnmarshalText([]byte("module.vpc")); err != nil {
		log.Fatal(err)
	}
	path, err := runner.Find("", "", dir)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := runner.New(runner.Config{Path: path, Chdir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	result := stage.Apply(context.Background(), stage.Options{
		Engine:    engine,
		Store:     state.Open(runner.DataDir(dir), runner.Workspace(dir), ""),
		Approver:  creationsOnly{},
		Targets:   []graph.Addr{module},
		Detailed:  true,
		MaxStages: 10,
		Events: func(event stage.Event) {
			if applied, ok := event.(stage.Applied); ok {
				fmt.Println("applied stage", applied.Number)
			}
		},
	})
	fmt.Println(result.Outcome)
}
