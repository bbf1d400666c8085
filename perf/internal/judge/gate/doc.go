// Package gate decides whether a run is slower than its baseline. Samples and a [Policy] go in,
// and a [Report] with a verdict for each case comes out. The package does no I/O: where it
// wants more samples, it asks an interface that the caller provides. docs/method.md explains
// the statistics.
//
// # Terms
//
// The baseline is the old side, and the run is the new side. A change is the relative change in
// cost between them, so +0.1 means 10% slower. A case may be slower by its margin and still pass.
// Its bound is wider: to pass, the case must be shown to be no slower than that.
//
// # Entry points
//
//   - [Judge] (judge.go) judges the samples that it is given. The command compare uses it.
//   - [PairedSequence] (paired.go) has two builds measured in turns until each case is decided.
//     The command ab uses it.
//   - [Sequence] (sequence.go) has a run measured against stored samples, and where those leave a
//     doubt, in turns with the build that recorded them (turns.go). The command check uses it.
//
// verdict.go and report.go define what they return.
//
// # The path of one case
//
// Every entry point sends each case through judgeCase in judge.go, which has three steps:
//
//  1. Can the sides be compared? Both must have the case, with the same work and on the same
//     hardware (comparable.go, hardware.go). If not, the case is new, skipped, missing or failed.
//  2. Compare them, in one of three ways. samples.go is for independent samples, and uses
//     mannwhitney.go, drift.go and attempts.go. pairs.go is for samples that were taken in turns,
//     and uses signedrank.go. values.go is for imports that have one value a case.
//  3. Apply the verdict rules, which may change the outcome: metrics.go, cause.go, waiver.go,
//     bound.go and traits.go.
//
// conclude.go then derives the run's verdict from those of its cases. environment.go and
// telemetry.go add explanations. policy.go and rules.go hold what the user can set, which package
// policy reads from a file; review.go finds the settings that have no effect.
//
// # Adding a verdict rule
//
// A rule about one compared case is a function that takes a *Case and adjusts its verdict and
// reason. Give it a file, as waiver.go has, and call it from applyVerdictRules in judge.go. It then
// holds for every entry point. Sequence judges a case on up to two comparisons, and combine in
// turns.go chooses between their verdicts; to fail a case whatever the times, use Case.overrule.
//
// A reason not to compare a case at all goes in comparable.go. A rule about the whole run goes in
// conclude.go. A setting for a rule goes in [Policy], or in [Rules] if the policy file has it.
package gate
