//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

// This file has the steps in the life of a graph. The graph is a chain of kernels that add to a counter.

// capture returns a graph whose kernels each add the amount.
func (a adder) capture(amount C.kg_word) C.kg_graph {
	var graph C.kg_graph
	C.kg_cuStreamBeginCapture_v2(a.lib, a.stream, C.KG_CU_STREAM_CAPTURE_MODE_RELAXED)
	a.add(graphNodes, amount)
	C.kg_cuStreamEndCapture(a.lib, a.stream, &graph)
	a.later(func() { C.kg_cuGraphDestroy(a.lib, graph) })
	return graph
}

func (c *caller) instantiate(graph C.kg_graph) C.kg_executable {
	var executable C.kg_executable
	C.kg_cuGraphInstantiateWithFlags(c.lib, &executable, graph, 0)
	c.later(func() { C.kg_cuGraphExecDestroy(c.lib, executable) })
	return executable
}

func (s *session) captureGraph() probe {
	a := s.newAdder()
	return a.counting(graphNodes, func() {
		var graph C.kg_graph
		s.timed(func() { graph = a.capture(1) })
		C.kg_cuGraphLaunch(s.lib, s.instantiate(graph), s.stream)
	})
}

func (s *session) instantiateGraph() probe {
	a := s.newAdder()
	graph := a.capture(1)
	return a.counting(graphNodes, func() {
		var executable C.kg_executable
		s.timed(func() { executable = s.instantiate(graph) })
		C.kg_cuGraphLaunch(s.lib, executable, s.stream)
	})
}

// updateGraph gives every kernel another argument, and then its first one again. It times the first update.
func (s *session) updateGraph() probe {
	a := s.newAdder()
	addOne := a.capture(1)
	addTwo := a.capture(2)
	executable := s.instantiate(addOne)
	result := new(C.kg_update_result)
	return a.counting(3*graphNodes, func() {
		s.timed(func() { C.kg_cuGraphExecUpdate_v2(s.lib, executable, addTwo, result) })
		C.kg_cuGraphLaunch(s.lib, executable, s.stream)
		C.kg_cuStreamSynchronize(s.lib, s.stream)
		C.kg_cuGraphExecUpdate_v2(s.lib, executable, addOne, result)
		C.kg_cuGraphLaunch(s.lib, executable, s.stream)
	})
}

func (s *session) launchGraph() probe {
	a := s.newAdder()
	executable := s.instantiate(a.capture(1))
	return a.counting(graphNodes, func() {
		s.timed(func() { C.kg_cuGraphLaunch(s.lib, executable, s.stream) })
	})
}
