package report

import "slices"

// ProblemKind sorts the problems met while making a report.
type ProblemKind string

// The kinds of problem.
const (
	ProblemCrash        ProblemKind = "crash"
	ProblemTimeout      ProblemKind = "timeout"
	ProblemCall         ProblemKind = "call"         // a call failed that should work
	ProblemRegistration ProblemKind = "registration" // a driver was dropped, or is there twice
	ProblemLoader       ProblemKind = "loader"       // the loader is missing, or was bypassed
	ProblemText         ProblemKind = "text"         // a text is damaged, cut or only partly understood
)

// Problem is one line for standard error.
type Problem struct {
	Kind    ProblemKind
	Library string // the driver's file, where one is to blame
	Message string
	Log     string // a failed build's log
}

// IsFault reports whether a driver crashed or hung.
func (p Problem) IsFault() bool { return p.Kind == ProblemCrash || p.Kind == ProblemTimeout }

// HasFault reports whether any driver crashed or hung.
func (r *Report) HasFault() bool { return slices.ContainsFunc(r.Problems, Problem.IsFault) }
