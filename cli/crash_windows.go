package cli

// abortOnCrash does nothing, since Go has no other way to end a crash here.
func abortOnCrash() error { return nil }
