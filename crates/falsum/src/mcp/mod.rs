//! `mcp`: Falsum's commands as tools for coding agents, over standard input and output.

mod jobs;
mod replies;
mod tools;
mod transport;
mod web;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use falsum_core::{Error, Result};
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::jobs::{Job, Jobs};
use self::replies::Reply;
use self::tools::{
    Arguments, AskTool, GateTool, PlanTool, ResultsTool, RunTool, ShowTool, StatusTool, TriageTool,
    VerifyTool,
};
use self::transport::Lines;
use crate::exit::Exit;

/// Clients give up on a request after a minute.
const WAIT: Duration = Duration::from_secs(40);
const INSTRUCTIONS: &str = "Falsum breaks the code on purpose, and reports the breaks that no test notices. \
    Go from plan through run and triage to a new test, and verify it. Every reply is a job: while its state is running, poll it. \
    Never change production code to kill a mutant. Where a comment or a document contradicts the code, stop and report a suspected bug. \
    Only a person accepts a mutant or answers a question.";

pub struct Server {
    folder: PathBuf,
    tools: Vec<(Tool, Start)>,
    jobs: Arc<Jobs>,
    /// The ids of the relations that this client has written.
    submitted: Mutex<HashSet<String>>,
}

/// From a tool's arguments to what its reply is about, or to what is wrong with them.
type Start = fn(&Server, Value) -> std::result::Result<Awaited, String>;

struct Awaited {
    job: Arc<Job>,
    wait: Duration,
    offset: usize,
    /// The job goes with the request that has started it.
    is_new: bool,
}

/// Wait for a job to end, and give its progress or its result. With an offset, give another page of the result.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Poll {
    job: u32,
    /// The default and the most is 40.
    wait_seconds: Option<u64>,
    #[serde(default)]
    offset: usize,
}

/// Stop a job. Its verdicts so far are stored, and the same call goes on from them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Cancel {
    job: u32,
}

fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    // Validators know no formats such as `uint`.
    let plain = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format")));
    let mut schema = settings.with_transform(plain).into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("$schema");
    std::mem::take(schema.ensure_object())
}

fn describe<Input: JsonSchema, Output: JsonSchema>(name: &'static str, only_reads: bool) -> Tool {
    let mut input = schema_of::<Input>(SchemaSettings::default());
    let about = input.remove("description").and_then(|about| Some(about.as_str()?.replace('\n', " ")));
    input.entry("properties").or_insert(JsonObject::new().into());
    Tool::new(name, about.unwrap_or_default(), input)
        .with_raw_output_schema(schema_of::<Reply<Output>>(SchemaSettings::default().for_serialize()).into())
        .with_annotations(ToolAnnotations::new().read_only(only_reads))
}

fn read<T: DeserializeOwned>(arguments: Value) -> std::result::Result<T, String> {
    serde_path_to_error::deserialize(arguments).map_err(|error| format!("bad arguments: {error}"))
}

fn tool<A: Arguments>() -> (Tool, Start) {
    let start: Start = |server, arguments| {
        let job = server.jobs.start(read::<A>(arguments)?.call(server)?);
        // A moment is enough to learn of bad usage.
        Ok(Awaited {
            job,
            wait: if A::WAITS { WAIT } else { Duration::from_millis(500) },
            offset: 0,
            is_new: true,
        })
    };
    (describe::<A, A::Output>(A::NAME, A::ONLY_READS), start)
}

impl Server {
    fn new(folder: &Path) -> Self {
        let poll: Start = |server, arguments| {
            let Poll { job, wait_seconds, offset } = read(arguments)?;
            Ok(Awaited {
                job: server.job(job)?,
                wait: wait_seconds.map_or(WAIT, Duration::from_secs).min(WAIT),
                offset,
                is_new: false,
            })
        };
        let cancel: Start = |server, arguments| {
            let job = server.job(read::<Cancel>(arguments)?.job)?;
            job.cancel();
            Ok(Awaited { job, wait: WAIT, offset: 0, is_new: false })
        };
        let tools = vec![
            tool::<PlanTool>(),
            tool::<RunTool>(),
            (describe::<Poll, JsonObject>("poll", true), poll),
            (describe::<Cancel, JsonObject>("cancel", false), cancel),
            tool::<StatusTool>(),
            tool::<GateTool>(),
            tool::<ResultsTool>(),
            tool::<ShowTool>(),
            tool::<TriageTool>(),
            tool::<VerifyTool>(),
            tool::<AskTool>(),
            tool::<web::Templates>(),
            tool::<web::Check>(),
            tool::<web::Peek>(),
            tool::<web::Submit>(),
            tool::<web::Validate>(),
            tool::<web::Run>(),
            tool::<web::Falsify>(),
            tool::<web::Report>(),
            tool::<web::Propose>(),
            tool::<web::Triage>(),
        ];
        Self { folder: folder.to_owned(), tools, jobs: Arc::default(), submitted: Mutex::default() }
    }

    fn job(&self, number: u32) -> std::result::Result<Arc<Job>, String> {
        self.jobs
            .find(number)
            .ok_or_else(|| format!("there is no job {number}; it was never started, or has ended long ago"))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("falsum", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|(tool, _)| tool.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let Some((_, start)) = self.tools.iter().find(|(tool, _)| tool.name == request.name) else {
            let is_for_people = ["accept", "answer"].contains(&&*request.name);
            let hint = if is_for_people {
                "that is for a person to do, on the command line"
            } else {
                "tools/list names those that there are"
            };
            return Err(ErrorData::invalid_params(
                format!("there is no tool `{:.80}`; {hint}", request.name),
                None,
            ));
        };
        let reply = async {
            let Awaited { job, wait, offset, is_new } =
                start(self, request.arguments.unwrap_or_default().into())?;
            tokio::select! {
                _ = tokio::time::timeout(wait, job.ended()) => {}
                () = context.ct.cancelled() => if is_new { job.cancel() },
            }
            replies::reply(&job, offset)
        };
        Ok(reply
            .await
            .map_or_else(
                |cause| CallToolResult::error(vec![ContentBlock::text(cause)]),
                CallToolResult::structured,
            )
            .into())
    }
}

pub fn serve(folder: &Path) -> Result<Exit> {
    let server = Server::new(folder);
    let (jobs, abandoned) = (Arc::clone(&server.jobs), Arc::clone(&server.jobs));
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        let served = match server.serve(Lines::start(move || drop(abandoned.close()))).await {
            Ok(service) => {
                service.waiting().await.map(drop).map_err(|error| Error::CannotJudge(error.to_string()))
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::Usage(format!("the client has not begun as MCP asks: {error}"))),
        };
        for job in jobs.close() {
            job.ended().await;
        }
        served.map(|()| Exit::Done)
    })
}
