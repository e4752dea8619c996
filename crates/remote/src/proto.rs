//! The fields that we use of the messages in `remote_execution.proto`, `bytestream.proto` and `operations.proto`.

pub use crate::blob::Digest;

pub const SHA256: i32 = 1;
pub const EXECUTING: i32 = 3;

/// Each field is `name: Type = "tag" (how it is encoded)`.
macro_rules! messages {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ty = $tag:tt ($($form:tt)*)),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, PartialEq, prost::Message)]
        pub struct $name { $(#[prost($($form)*, tag = $tag)] pub $field: $kind),* }
    )*};
}

messages! {
    Status { code: i32 = "1" (int32), message: String = "2" (string) }
    Empty {}
    Seconds { seconds: i64 = "1" (int64) }
    Any { value: Vec<u8> = "2" (bytes) }
    Property { name: String = "1" (string), value: String = "2" (string) }
    Platform { properties: Vec<Property> = "1" (message, repeated) }
    Action {
        command_digest: Option<Digest> = "1" (message),
        input_root_digest: Option<Digest> = "2" (message),
        timeout: Option<Seconds> = "6" (message),
        platform: Option<Platform> = "10" (message),
    }
    Command {
        arguments: Vec<String> = "1" (string, repeated),
        output_files: Vec<String> = "3" (string, repeated),
        platform: Option<Platform> = "5" (message),
        working_directory: String = "6" (string),
        output_paths: Vec<String> = "7" (string, repeated),
    }
    /// `FileNode`, `DirectoryNode` and `OutputFile`, which agree on these fields.
    Node { name: String = "1" (string), digest: Option<Digest> = "2" (message), is_executable: bool = "4" (bool) }
    Directory { files: Vec<Node> = "1" (message, repeated), directories: Vec<Node> = "2" (message, repeated) }
    ActionResult {
        output_files: Vec<Node> = "2" (message, repeated),
        exit_code: i32 = "4" (int32),
        stdout_raw: Vec<u8> = "5" (bytes),
        stdout_digest: Option<Digest> = "6" (message),
        stderr_raw: Vec<u8> = "7" (bytes),
        stderr_digest: Option<Digest> = "8" (message),
    }
    /// The requests of `GetCapabilities`, `Read`, `WaitExecution` and `CancelOperation`.
    Named { name: String = "1" (string) }
    Capabilities {
        cache: Option<CacheCapabilities> = "1" (message),
        execution: Option<ExecutionCapabilities> = "2" (message),
        low_api_version: Option<Version> = "4" (message),
    }
    CacheCapabilities {
        digest_functions: Vec<i32> = "1" (int32, repeated),
        max_batch_total_size_bytes: i64 = "4" (int64),
    }
    ExecutionCapabilities { exec_enabled: bool = "2" (bool) }
    Version { major: i32 = "1" (int32) }
    /// To get one, or with a result to update it.
    ActionResultRequest {
        instance_name: String = "1" (string),
        action_digest: Option<Digest> = "2" (message),
        action_result: Option<ActionResult> = "3" (message),
    }
    /// The requests of `FindMissingBlobs` and `BatchReadBlobs`, and the reply of the first.
    Digests { instance_name: String = "1" (string), digests: Vec<Digest> = "2" (message, repeated) }
    BatchUpdateRequest { instance_name: String = "1" (string), requests: Vec<BlobData> = "2" (message, repeated) }
    BatchUpdateResponse { responses: Vec<BlobStatus> = "1" (message, repeated) }
    BatchReadResponse { responses: Vec<BlobData> = "1" (message, repeated) }
    BlobData {
        digest: Option<Digest> = "1" (message),
        data: Vec<u8> = "2" (bytes),
        status: Option<Status> = "3" (message),
    }
    BlobStatus { status: Option<Status> = "2" (message) }
    ReadResponse { data: Vec<u8> = "10" (bytes) }
    WriteRequest {
        resource_name: String = "1" (string),
        write_offset: i64 = "2" (int64),
        finish_write: bool = "3" (bool),
        data: Vec<u8> = "10" (bytes),
    }
    WriteResponse { committed_size: i64 = "1" (int64) }
    ExecuteRequest {
        instance_name: String = "1" (string),
        skip_cache_lookup: bool = "3" (bool),
        action_digest: Option<Digest> = "6" (message),
    }
    Operation {
        name: String = "1" (string),
        metadata: Option<Any> = "2" (message),
        done: bool = "3" (bool),
        error: Option<Status> = "4" (message),
        response: Option<Any> = "5" (message),
    }
    ExecuteOperationMetadata { stage: i32 = "1" (int32) }
    ExecuteResponse { result: Option<ActionResult> = "1" (message), status: Option<Status> = "3" (message) }
}
