package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/clinfo/clinfo/internal/match"
	"github.com/clinfo/clinfo/internal/probe"
	"github.com/clinfo/clinfo/internal/query"
	"github.com/clinfo/clinfo/internal/report"
)

// selection is the flags -d and --where.
type selection struct {
	devices, where []string

	only       []probe.DeviceID
	conditions conditions
}

func (s *selection) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&s.devices, "device", "d", nil, "only the device `P:D`, as numbered by -l; may repeat")
	flags.StringArrayVar(&s.where, "where", nil, "only the devices for which `EXPR` holds; see 'clinfo check --help'")
}

func (s *selection) parse() (err error) {
	for _, text := range s.devices {
		id, err := parseDeviceID(text)
		if err != nil {
			return err
		}
		s.only = append(s.only, id)
	}
	s.conditions, err = compileWhere(s.where)
	return err
}

func (s *selection) selects() bool { return len(s.only)+len(s.conditions) > 0 }

func (s *selection) keeps(d report.Located) bool {
	return (len(s.only) == 0 || slices.Contains(s.only, idOf(d))) && s.conditions.hold(d)
}

// narrow has a plan ask nothing more of the other devices than it takes to leave them out.
func (s *selection) narrow(plan probe.Plan) probe.Plan {
	plan.Only = s.only
	if len(s.conditions) > 0 {
		plan.Filter = &probe.Filter{Keep: s.keeps, Queries: s.conditions.queries()}
	}
	return plan
}

// firstMissing returns a device of -d that no report has.
func (s *selection) firstMissing(reports ...*report.Report) (id probe.DeviceID, isMissing bool) {
	for _, id := range s.only {
		has := func(r *report.Report) bool {
			return len(r.Select(func(d report.Located) bool { return idOf(d) == id }).Platforms) > 0
		}
		if !slices.ContainsFunc(reports, has) {
			return id, true
		}
	}
	return id, false
}

const noneMeetsIt = "no device meets the condition; 'clinfo check' shows why"

// conditions are those of --where.
type conditions []*match.Condition

func compileWhere(expressions []string) (all conditions, err error) {
	for _, expression := range expressions {
		condition, err := match.Compile(expression)
		if err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
		all = append(all, condition)
	}
	return all, nil
}

func (all conditions) hold(d report.Located) bool {
	return !slices.ContainsFunc(all, func(c *match.Condition) bool { return !c.Holds(d) })
}

func (all conditions) queries() (queries []*query.Query) {
	for _, c := range all {
		queries = append(queries, c.Queries()...)
	}
	return queries
}
