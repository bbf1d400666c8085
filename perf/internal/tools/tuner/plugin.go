package tuner

import _ "embed"

// Plugin is the C source of an NCCL tuner plugin that reads a conf, and leaves to NCCL the
// calls that have no rule or whose rule says auto.
//
//go:embed plugin/plugin.c
var Plugin string
