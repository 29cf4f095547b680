package inputs

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// accessSettings has, for each kind of backend, the settings that say who asks for the state and how,
// not where it is. They may differ between two jobs. Any other setting is taken to say where.
var accessSettings = map[string]string{
	"azurerm": `access_key sas_token client_id client_id_file_path client_secret client_secret_file_path
		client_certificate client_certificate_path client_certificate_password msi_endpoint oidc_token
		oidc_token_file_path oidc_request_url oidc_request_token ado_pipeline_service_connection_id
		ado_service_connection_id use_azuread_auth use_msi use_oidc use_cli use_aks_workload_identity timeout_seconds`,
	"cloud":  `token`,
	"consul": `access_token http_auth ca_file cert_file key_file`,
	"cos":    `secret_id secret_key security_token assume_role profile shared_credentials_dir cam_role_name`,
	"gcs": `credentials access_token impersonate_service_account impersonate_service_account_delegates
		encryption_key`,
	"http": `username password client_ca_certificate_pem client_certificate_pem client_private_key_pem
		skip_cert_verification retry_max retry_wait_min retry_wait_max`,
	"kubernetes": `username password token exec client_certificate client_key cluster_ca_certificate insecure
		config_context_auth_info`,
	"oci": `auth user_ocid fingerprint private_key private_key_path private_key_password config_file_profile
		sse_customer_key sse_customer_key_sha256`,
	"oss": `access_key secret_key security_token ecs_role_name profile shared_credentials_file sts_endpoint
		assume_role assume_role_role_arn assume_role_session_name assume_role_policy assume_role_session_expiration`,
	"pg":     `skip_schema_creation skip_table_creation skip_index_creation`,
	"remote": `token`,
	"s3": `access_key secret_key token profile shared_credentials_file shared_credentials_files shared_config_files
		assume_role assume_role_with_web_identity role_arn session_name external_id assume_role_duration_seconds
		assume_role_policy assume_role_policy_arns assume_role_tags assume_role_transitive_tag_keys sse_customer_key
		sts_endpoint sts_region iam_endpoint custom_ca_bundle insecure http_proxy https_proxy no_proxy max_retries
		retry_mode skip_credentials_validation skip_metadata_api_check skip_region_validation
		skip_requesting_account_id`,
}

// Backend is a backend's settings as JSON, and under "type" its kind.
type Backend map[string]string

// IsAccess reports whether a setting has no part in saying where the state is.
func (b Backend) IsAccess(name string) bool {
	return slices.Contains(strings.Fields(accessSettings[b["type"]]), name)
}

// Location returns the settings that say where the state is, without the credentials that are inside them.
func (b Backend) Location() map[string]string {
	location := map[string]string{}
	for name, value := range b {
		var text string
		switch {
		case b.IsAccess(name):
		case b["type"] == "http" && name == "headers":
			if others := withoutAccessHeaders(value); others != "" {
				location[name] = others
			}
		case json.Unmarshal([]byte(value), &text) != nil:
			location[name] = value
		case b["type"] == "pg" && name == "conn_str":
			location[name] = database(text)
		default:
			location[name] = withoutLogin(text)
		}
	}
	return location
}

// credentialName matches a header or a URL's parameter that carries a credential or a signature.
var credentialName = regexp.MustCompile(`(?i)^(x-)?((proxy-)?authorization|password|sig|signature|api[-_]?key|` +
	`((access|auth|private|job)[-_])?token|(amz|goog)-(credential|date|expires|security-token|signature))$`)

func withoutAccessHeaders(value string) string {
	var headers map[string]string
	if json.Unmarshal([]byte(value), &headers) != nil {
		return value
	}
	others := url.Values{}
	for name, text := range headers {
		if !credentialName.MatchString(name) {
			others.Set(name, text)
		}
	}
	return others.Encode()
}

// withoutLogin returns a URL without its credentials, and any other text as it is.
func withoutLogin(text string) string {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return text
	}
	address.User = nil
	if query, err := url.ParseQuery(address.RawQuery); err == nil {
		maps.DeleteFunc(query, func(name string, _ []string) bool { return credentialName.MatchString(name) })
		address.RawQuery = query.Encode()
	}
	return address.String()
}

var connectionPair = regexp.MustCompile(`(\w+)\s*=\s*('(?:[^'\\]|\\.)*'|(?:[^\s\\]|\\.)*)`)

// database returns what a PostgreSQL connection string, a URL or pairs, says of where the database is.
func database(connection string) string {
	settings := url.Values{}
	if strings.HasPrefix(connection, "postgres://") || strings.HasPrefix(connection, "postgresql://") {
		address, err := url.Parse(connection)
		if err != nil {
			return connection
		}
		settings = address.Query()
		settings.Add("host", address.Host)
		settings.Add("user", address.User.Username())
		settings.Add("dbname", strings.TrimPrefix(address.Path, "/"))
	} else {
		for _, pair := range connectionPair.FindAllStringSubmatch(connection, -1) {
			settings.Set(pair[1], pair[2])
		}
	}
	// With no name of its own, the database is the one that is named after the user.
	if settings.Get("dbname") != "" {
		settings.Del("user")
	}
	for name := range strings.FieldsSeq("password passfile sslpassword sslcert sslkey sslrootcert sslmode") {
		settings.Del(name)
	}
	return settings.Encode()
}
