package record

// Cause is a way in which an unknown value comes to block a plan.
type Cause string

// The causes. The first seven are kinds of hop in the evaluator too.
const (
	Try              Cause = "try"
	DependsOn        Cause = "depends_on"
	DataSource       Cause = "data_source"
	ReadCondition    Cause = "read_condition"
	Function         Cause = "function"
	Condition        Cause = "condition"
	ComputedKey      Cause = "computed_key"
	Direct           Cause = "computed_value"
	Provider         Cause = "provider_settings"
	Definition       Cause = "custom_resource"
	File             Cause = "generated_file"
	LifecycleSetting Cause = "lifecycle_setting"
	Suspected        Cause = "early_read" // a typo would look the same
	Declared         Cause = "declared"   // no reference shows it: the user or an earlier plan has named it
)
