//! Turns a URL and the environment into an object that can be asked for ranges.

use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, AwsCredentialProvider};
use object_store::path::Path as Key;
use object_store::{Certificate, ClientOptions, ObjectStore, RetryConfig};
use url::Url;

use super::failure::root_cause;
use super::http::{Http, MAX_RETRIES, PrivateHeaders, USER_AGENT, choose_cryptography};
use crate::read::archive::location::variable;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

/// One object, and the store that serves it.
pub(super) struct RemoteObject {
    pub store: RemoteStore,
    /// How long the server may stay silent.
    pub timeout: Duration,
}

pub(super) enum RemoteStore {
    Web {
        http: Box<Http>,
        url: Url,
    },
    S3 {
        bucket: Box<dyn ObjectStore>,
        key: Key,
        /// The source of credentials. If it is `None`, requests are not signed.
        credentials: Option<AwsCredentialProvider>,
    },
}

fn variable_is(name: &str, wanted: &str) -> bool {
    variable(name).is_some_and(|value| value.eq_ignore_ascii_case(wanted))
}

/// Returns how long a server may stay silent, which `TILEGATE_TIMEOUT` can set.
pub(super) fn timeout() -> Result<Duration, String> {
    let Some(text) = variable("TILEGATE_TIMEOUT") else { return Ok(DEFAULT_TIMEOUT) };
    match text.parse::<f64>() {
        Ok(seconds) if (0.001..=86_400.0).contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("TILEGATE_TIMEOUT is {text:?}, but must be a number of seconds from 0.001 to 86400")),
    }
}

impl RemoteObject {
    /// Prepares the object that a URL names. An error never quotes the URL.
    pub fn locate(url: &str) -> Result<Self, String> {
        choose_cryptography();
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "http" | "https" => Self::over_http(url, timeout()?),
            "s3" => Self::in_s3(rest, timeout()?),
            _ => Err("only http://, https:// and s3:// URLs can be read".into()),
        }
    }

    fn over_http(text: &str, timeout: Duration) -> Result<Self, String> {
        let url = Url::parse(text).map_err(|cause| format!("not a valid URL: {cause}"))?;
        let http =
            Http::new(timeout, PrivateHeaders::for_host_of(&url)?).map_err(|failure| failure.describe(timeout))?;
        Ok(Self { store: RemoteStore::Web { http: Box::new(http), url }, timeout })
    }

    /// Prepares an object in S3. The key is used literally, without URL decoding, as in the AWS command line.
    fn in_s3(bucket_and_key: &str, timeout: Duration) -> Result<Self, String> {
        let (bucket, key) = bucket_and_key.split_once('/').unwrap_or_default();
        let is_bucket = !bucket.is_empty() && bucket.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
        let key = match Key::parse(key) {
            Ok(parsed) if is_bucket && !key.is_empty() && !key.contains('?') => parsed,
            _ => return Err("expected s3://BUCKET/KEY, with credentials in the AWS variables and no query".into()),
        };
        let options = client_options(timeout).with_allow_http(has_plain_http_endpoint()?);
        let options = with_ca_bundle(options)?;

        // No retry starts after twice the timeout, so a silent server is tried twice.
        let retries = RetryConfig { max_retries: MAX_RETRIES, retry_timeout: 2 * timeout, ..RetryConfig::default() };
        let builder = AmazonS3Builder::new().with_client_options(options).with_retry(retries);
        let mut builder = with_aws_variables(builder).with_bucket_name(bucket);
        let is_signed = has_credentials() && !variable_is("AWS_SKIP_SIGNATURE", "true");
        if !is_signed {
            // Without this, `object_store` would ask the instance metadata service for credentials.
            builder = builder.with_skip_signature(true).with_s3_express(false);
        }
        let store = builder.build().map_err(|cause| root_cause(&cause))?;
        let credentials = is_signed.then(|| store.credentials().clone());
        Ok(Self { store: RemoteStore::S3 { bucket: Box::new(store), key, credentials }, timeout })
    }
}

/// Whether the environment names an S3 endpoint that uses `http://`. A scheme other than HTTP or HTTPS is an error.
fn has_plain_http_endpoint() -> Result<bool, String> {
    let names = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
    let Some(endpoint) = names.into_iter().find_map(variable) else { return Ok(false) };
    match Url::parse(&endpoint) {
        Ok(url) if url.scheme() == "https" => Ok(false),
        Ok(url) if url.scheme() == "http" => Ok(true),
        _ => Err("AWS_ENDPOINT_URL must be an http:// or https:// URL".into()),
    }
}

/// Adds the root certificates from the file that `AWS_CA_BUNDLE` names, if that variable is set.
fn with_ca_bundle(options: ClientOptions) -> Result<ClientOptions, String> {
    let Some(path) = variable("AWS_CA_BUNDLE") else { return Ok(options) };
    let pem = std::fs::read(&path).map_err(|cause| format!("AWS_CA_BUNDLE, {path}: {cause}"))?;
    let roots = Certificate::from_pem_bundle(&pem).map_err(|_| format!("AWS_CA_BUNDLE, {path}: not PEM"))?;
    Ok(roots.into_iter().fold(options, ClientOptions::with_root_certificate))
}

/// Applies the `AWS_` variables like `AmazonS3Builder::from_env`, except that an empty variable counts as unset.
fn with_aws_variables(mut builder: AmazonS3Builder) -> AmazonS3Builder {
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("AWS_")
            && let Ok(key) = name.to_ascii_lowercase().parse::<AmazonS3ConfigKey>()
            && let Some(value) = variable(&name)
        {
            builder = builder.with_config(key, value);
        }
    }
    match variable("AWS_EC2_METADATA_SERVICE_ENDPOINT") {
        Some(endpoint) => builder.with_metadata_endpoint(endpoint.trim_end_matches('/')),
        None => builder,
    }
}

/// Whether the environment gives credentials, or says where to get them.
fn has_credentials() -> bool {
    // Each source of credentials is a list of variables that must all be set.
    const SOURCES: [&[&str]; 5] = [
        &["AWS_ACCESS_KEY_ID"],
        &["AWS_SECRET_ACCESS_KEY"],
        &["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
        &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
        &["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
    ];
    let asks_for_instance_role = variable_is("AWS_EC2_METADATA_DISABLED", "false");
    asks_for_instance_role || SOURCES.iter().any(|names| names.iter().all(|name| variable(name).is_some()))
}

/// Returns the HTTP options for S3. A whole request has no time limit, so a slow but steady connection works.
fn client_options(timeout: Duration) -> ClientOptions {
    ClientOptions::new()
        .with_user_agent(reqwest::header::HeaderValue::from_static(USER_AGENT))
        .with_timeout_disabled()
        .with_connect_timeout(timeout)
        .with_read_timeout(timeout)
}
