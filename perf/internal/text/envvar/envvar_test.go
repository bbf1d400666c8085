package envvar

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlySettingsAreShown(t *testing.T) {
	for _, setting := range []string{"NCCL_PROTO=LL128", "NCCL_BUFFSIZE=4194304", "KERNELGATE_ISA=avx2", "OMP_NUM_THREADS=4"} {
		assert.Equal(t, setting, Show(setting))
		assert.Equal(t, setting, Record(setting))
	}
	for _, name := range []string{"HF_TOKEN", "MY_NUMBER", "NCCL_API_KEY", "KERNELGATE_PASSWORD"} {
		assert.Equal(t, name+"=(hidden)", Show(name+"=123456"))
		assert.Regexp(t, `^`+name+`=\(hidden:[0-9a-f]{4}\)$`, Record(name+"=123456"))
	}
	assert.Equal(t, "NCCL_PLUGIN_URL=(hidden)", Show("NCCL_PLUGIN_URL=https://user:word@example.com"))
	assert.NotEqual(t, Record("NCCL_NOVEL=a"), Record("NCCL_NOVEL=b"), "a change still shows")
}

func TestAStoredListEqualsTheOneThatIsRecordedToday(t *testing.T) {
	today := "NCCL_ALGO=Ring " + Record("NCCL_TOKEN=two words") + " NCCL_P2P_DISABLE=1"
	assert.Equal(t, today, Redact(NCCLKey, "NCCL_ALGO=Ring NCCL_TOKEN=two words NCCL_P2P_DISABLE=1"))
	assert.Equal(t, today, Redact(NCCLKey, today))
	assert.Equal(t, "none", Redact(NCCLKey, "none"))
}
