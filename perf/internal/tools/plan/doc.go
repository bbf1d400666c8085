// Package plan predicts the time of package mlp's training step from the costs of its kernels.
// docs/planning.md describes the model.
//
// A [Profile] has the costs of one kind of machine. [Measured] makes one from benchmark results
// (results.go, series.go), and [Builtin] has those of DistIR (distir.go). [Profile.Search] ranks a
// model's layouts (search.go), and [Impact] says what a report's changes do to one step (impact.go,
// forecast.go). read.go and predictor.go fetch their inputs from files and flags.
// Both questions estimate a step's time in the same way:
//
//  1. costs.go breaks the step into ops, which are kernels and collectives (op.go). placement.go
//     says how many nodes a collective spans.
//  2. lookup.go prices each op from the nearest measured cases, by the interpolation in gemm.go
//     or curve.go.
//  3. simulate.go runs the stages' schedules against a clock for each stage (pipeline.go).
package plan
