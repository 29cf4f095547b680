package inputs

import (
	"strconv"
	"testing"
)

func TestOnlyWhereTheStateIsTellsBackendsApart(t *testing.T) {
	const same, other = true, false
	for _, tc := range []struct {
		kind, setting, a, b string
		want                bool
	}{
		{"http", "password", "a", "b", same},
		{"http", "address", "https://ci:a@host/state", "https://host/state", same},
		{"http", "address", "https://ci:a@host/test", "https://ci:a@host/live", other},
		{"http", "lock_address", "https://host/s?private_token=a", "https://host/s?private_token=b", same},
		{"http", "address", "https://host/s?name=test", "https://host/s?name=live", other},
		{"http", "headers", `{"Authorization": "a"}`, `{}`, same},
		{"http", "headers", `{"X-Tenant": "a"}`, `{"X-Tenant": "b"}`, other},
		{"s3", "assume_role", `{"role_arn": "reader"}`, `{"role_arn": "writer"}`, same},
		{"s3", "secret_key", "a", "b", same},
		{"s3", "key", "a", "b", other},
		{"s3", "endpoints", `{"s3": "https://a"}`, `{"s3": "https://b"}`, other},
		{"s3", "not_known", "a", "b", other},
		{"not_known", "token", "a", "b", other},
		{"azurerm", "sas_token", "a", "b", same},
		{"azurerm", "container_name", "a", "b", other},
		{"gcs", "credentials", "a", "b", same},
		{"consul", "access_token", "a", "b", same},
		{"kubernetes", "token", "a", "b", same},
		{"kubernetes", "secret_suffix", "a", "b", other},
		{"kubernetes", "config_context", "a", "b", other},
		{"oss", "security_token", "a", "b", same},
		{"cos", "secret_id", "a", "b", same},
		{"remote", "token", "a", "b", same},
		{"cloud", "token", "a", "b", same},
		{"cloud", "workspaces", `{"name": "a"}`, `{"name": "b"}`, other},
		{"pg", "conn_str", "postgres://reader:a@host/db", "postgres://writer@host/db?password=b", same},
		{"pg", "conn_str", "postgres://ci:a@host/test", "postgres://ci:a@host/live", other},
		{"pg", "conn_str", "postgres://test@host", "postgres://live@host", other},
		{"pg", "conn_str", "postgres://ci:%@test/db", "postgres://ci:%@live/db", other},
		{"pg", "conn_str", `host=h password='a \' b=c' dbname=db`, "host=h dbname=db password=b", same},
		{"pg", "conn_str", "host=test password=a", "host=live password=a", other},
	} {
		location := func(value string) map[string]string {
			if value[0] != '{' {
				value = strconv.Quote(value)
			}
			return Backend{"type": tc.kind, tc.setting: value}.Location()
		}
		if got := len(Differing(location(tc.a), location(tc.b))) == 0; got != tc.want {
			t.Errorf("%s with %s = %s or %s: the same is %t", tc.kind, tc.setting, tc.a, tc.b, got)
		}
	}
}
