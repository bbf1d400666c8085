package kubernetes

import (
	"os"
	"slices"
	"strings"
	"testing"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestTheManifestIsAJobWithOnePodOnEachNode(t *testing.T) {
	text, err := os.ReadFile("fleet.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var job batch.Job
	if err := yaml.UnmarshalStrict([]byte(strings.Replace(string(text), "topologyKey", "topology", 1)), &batch.Job{}); err == nil {
		t.Error("a misspelt field was accepted")
	}
	if err := yaml.UnmarshalStrict(text, &job); err != nil {
		t.Fatal(err)
	}
	pod := job.Spec.Template.Spec
	container, apart := pod.Containers[0], pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	gpus := container.Resources.Limits["nvidia.com/gpu"]
	const label = "app.kubernetes.io/name"
	for claim, holds := range map[string]bool{
		"it is a batch/v1 Job":          job.APIVersion == batch.SchemeGroupVersion.String() && job.Kind == "Job",
		"its pods all run at once":      *job.Spec.Completions == *job.Spec.Parallelism,
		"a limit by index is allowed":   *job.Spec.CompletionMode == batch.IndexedCompletion && pod.RestartPolicy == core.RestartPolicyNever,
		"its pods keep apart":           apart.TopologyKey == core.LabelHostname && apart.LabelSelector.MatchLabels[label] == job.Spec.Template.Labels[label],
		"they ask for GPUs":             gpus.Value() > 0,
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
