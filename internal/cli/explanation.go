package cli

import (
	"tfstage/graph"
	"tfstage/internal/model/record"
	"tfstage/stage"
)

// explanationOf converts the result of stage.Explain to plain records.
func explanationOf(r *stage.Result) record.Explanation {
	explanation := record.Explanation{EarlyReads: r.EarlyReads}
	if r.Outlook == nil {
		return explanation
	}
	explanation.Obstacle, explanation.Preview = r.Outlook.Obstacle, r.Outlook.Preview
	for i, b := range r.Outlook.Blockers {
		traced := record.TracedBlocker{Blocker: record.Blocker{Address: b.Addr.String(), Argument: b.Argument, Place: record.Place(b.Place), Forecast: b.Hidden}}
		for j, source := range b.Sources {
			traced.Prerequisites = append(traced.Prerequisites, prerequisiteOf(source, r.Outlook.Advice[i][j]))
		}
		explanation.Blockers = append(explanation.Blockers, traced)
	}
	return explanation
}

func prerequisiteOf(s graph.Source, advice record.Advice) record.Prerequisite {
	p := record.Prerequisite{
		Addr: s.Addr, Attribute: s.Attribute, Place: record.Place(s.Place), Stage: s.Round, Advice: advice,
		Expected: s.Doubt != graph.Sure, ByReference: s.Fallback, Cause: hopOf(s.Spread()), Untraced: s.Cause != "",
	}
	for _, hop := range s.Path {
		p.Path = append(p.Path, hopOf(hop))
	}
	return p
}

func hopOf(h graph.Hop) record.Hop {
	return record.Hop{Name: h.Name, Kind: h.Spread, Place: record.Place(h.Place)}
}
