package record

import (
	"tfstage/internal/model/addr"
	"tfstage/internal/model/list"
)

// Declaration names a stage block of the settings file.
type Declaration struct {
	Name string `json:"name"`
	Place
}

// DeclaredStage is a stage block. It takes more than one stage if it holds a blocker.
type DeclaredStage struct {
	Declaration
	Targets []DeclaredTarget
	After   string // a shell command, or empty
}

// DeclaredTarget is one of its targets.
type DeclaredTarget struct {
	Addr  addr.Addr
	Place Place
}

// Addrs returns the addresses of its targets.
func (d DeclaredStage) Addrs() []addr.Addr {
	return list.Map(d.Targets, func(t DeclaredTarget) addr.Addr { return t.Addr })
}

// After is the command of a declared stage, and the stage that it is expected to follow.
type After struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	Stage   int    `json:"stage"`
}

// SettingsFile is the file that a command has read. The zero value is none.
type SettingsFile struct{ Name, Content string }
