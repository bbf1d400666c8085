package kubernetes

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (job batch.Job) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &job); err != nil {
		t.Fatal(err)
	}
	return job
}

// nodesOf returns the nodes that a job's pod may run on, if it names any.
func nodesOf(job batch.Job) (nodes []string) {
	affinity := job.Spec.Template.Spec.Affinity.NodeAffinity
	if affinity == nil {
		return nil
	}
	for _, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == "metadata.name" && field.Operator == core.NodeSelectorOpIn {
				nodes = append(nodes, field.Values...)
			}
		}
	}
	return nodes
}

func TestTheManifestIsAJobForOneNamedNode(t *testing.T) {
	text, err := os.ReadFile("fleet.yaml")
	if err != nil {
		t.Fatal(err)
	}
	misspelt := strings.Replace(string(text), "restartPolicy", "restart", 1)
	if err := yaml.UnmarshalStrict([]byte(misspelt), &batch.Job{}); err == nil {
		t.Error("a misspelt field was accepted")
	}
	job := parse(t, string(text))
	pod := job.Spec.Template.Spec
	container := pod.Containers[0]
	gpus := container.Resources.Limits["nvidia.com/gpu"]
	retries := job.Spec.BackoffLimit
	for claim, holds := range map[string]bool{
		"it is a batch/v1 Job":          job.APIVersion == batch.SchemeGroupVersion.String() && job.Kind == "Job",
		"it has one pod":                job.Spec.Completions == nil && job.Spec.Parallelism == nil,
		"a failure is not tried again":  retries != nil && *retries == 0 && pod.RestartPolicy == core.RestartPolicyNever,
		"the pod's node is named":       len(nodesOf(job)) == 1,
		"it asks for GPUs":              gpus.Value() > 0,
		"results are named by the node": container.Env[0].Name == "KERNELGATE_HOST" && container.Env[0].ValueFrom.FieldRef.FieldPath == "spec.nodeName",
		"each mount has a volume": !slices.ContainsFunc(container.VolumeMounts, func(m core.VolumeMount) bool {
			return !slices.ContainsFunc(pod.Volumes, func(v core.Volume) bool { return v.Name == m.Name })
		}),
	} {
		if !holds {
			t.Errorf("not so: %s", claim)
		}
	}
}

func TestEachNodeGetsOneJob(t *testing.T) {
	output, err := exec.Command("./jobs.sh", "after", "gpu-1.example.com", "123", "gpu-1.example.com").Output()
	if err != nil {
		t.Fatal(err)
	}
	var nodes []string
	for _, text := range strings.Split(string(output), "---\n")[1:] {
		job := parse(t, text)
		nodes = append(nodes, nodesOf(job)...)
		if job.Name != "" || job.GenerateName == "" {
			t.Errorf("the jobs would share the name %q", job.Name)
		}
		if !slices.Contains(job.Spec.Template.Spec.Containers[0].Env, core.EnvVar{Name: "STAGE", Value: "after"}) {
			t.Errorf("the stage is not after:\n%s", text)
		}
	}
	if !slices.Equal(nodes, []string{"123", "gpu-1.example.com"}) {
		t.Errorf("the jobs are for the nodes %q", nodes)
	}
}

func TestBadArgumentsGiveNoJobs(t *testing.T) {
	for _, args := range [][]string{{}, {"run"}, {"during", "node1"}, {"run", "node1", "gpu[01-04]"}, {"run", "node1", ""}} {
		cmd := exec.Command("./jobs.sh", args...)
		output, _ := cmd.Output()
		if cmd.ProcessState.ExitCode() != 2 || len(output) > 0 {
			t.Errorf("jobs.sh %q: %v\n%s", args, cmd.ProcessState, output)
		}
	}
}
