// Package tuner turns measurements of collectives into rules for an NCCL tuner plugin,
// and judges existing rules against new measurements. docs/clusters.md describes both.
//
// A conf is a file of rules. A rule (rule.go) gives the calls of one scope (scope.go) and one range
// of sizes a choice: an algorithm, a protocol and a number of channels. The first rule that
// matches a call, and whose choice NCCL can run, decides.
//
// rank.go ranks the choices at each measured size. From that ranking [Generate] writes a conf
// (generate.go), and [Conf.Review] judges one (review.go, evidence.go) that [ReadConf] has read (conf.go).
// sweep.go takes the measurements, and plugin/plugin.c is a plugin that applies a conf.
package tuner
