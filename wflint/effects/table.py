"""What calls do, by qualified name. The first row that fits a call counts.

`packages` are dotted prefixes, and `calls` are patterns for the last name. A call's brackets are
left out of its name, as is the mark of an asynchronous twin: `asend` and `send_async` are `send`.
"""

from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal[
    "write",  # Done twice, it has happened twice.
    "overwrite",  # It changes something, and to repeat it changes nothing more.
    "unclear",  # It may be either, or may only read.
    "model",
    "fetch",  # It reads what others keep changing, such as a search or a price.
    "read",
    "clock",
    "chance",
    "prompt",
    "task",  # It changes something, inside a task that a resume does not run again.
    "log",
    "none",
    # The arguments tell which of the above these are.
    "statement",
    "request",
    "open",
    "command",
    "add",
]


class Row(NamedTuple):
    kind: Kind
    does: str
    """Completes a sentence that starts with the call."""
    packages: str
    calls: str


_HTTP = "aiohttp curl_cffi httplib2 httpx niquests requests urllib3"
_SQL = """
    aiomysql aiosqlite asyncpg cx_Oracle databases django.db duckdb flask_sqlalchemy mysql MySQLdb
    oracledb psycopg psycopg2 psycopg_pool pymssql pymysql pyodbc snowflake sqlalchemy sqlite3
    sqlmodel neo4j
"""
_MAIL = "aiosmtplib django.core.mail fastapi_mail flask_mail mailjet_rest postmarker resend"
_MAIL += " sendgrid smtplib yagmail"
_CHAT = "aiogram discord discord_webhook pymsteams slack slack_bolt slack_sdk telebot telegram"
_PAYMENTS = "adyen braintree paypalrestsdk plaid razorpay square stripe"
_QUEUES = "aio_pika aiokafka arq celery confluent_kafka dramatiq kafka kombu nats pika rq"
_CLOUD = "aioboto3 aiobotocore azure boto3 botocore docker google.cloud googleapiclient kubernetes"
_TRACKERS = "atlassian github gitlab hubspot jira notion_client pyairtable simple_salesforce zenpy"
_DOCUMENTS = "elasticsearch firebase_admin motor postgrest pymongo supabase"
_MODELS = """
    anthropic cohere google.genai google.generativeai groq litellm mistralai ollama openai together
    vertexai
"""
_CHAT_MODELS = """
    langchain.chat_models langchain_anthropic langchain_aws langchain_cohere langchain_deepseek
    langchain_community.chat_models langchain_core.language_models langchain_fireworks
    langchain_google_genai langchain_google_vertexai langchain_groq langchain_litellm
    langchain_mistralai langchain_nvidia_ai_endpoints langchain_ollama langchain_openai
    langchain_together langchain_xai
"""
_SEARCH = """
    ddgs duckduckgo_search exa_py firecrawl langchain_community.tools.tavily_search langchain_exa
    langchain_tavily serpapi tavily wikipedia yfinance
"""
_LOGS = """
    langfuse langsmith logfire logging loguru mlflow opentelemetry opik prometheus_client rich
    sentry_sdk statsd structlog wandb warnings
"""
_READS = """
    get get_* list list_* find find_* fetch* load load_* read read_* query query_* select* scalar*
    lookup* retrieve* describe_* exists *_exists has_* is_* check_* count first one one_or_none all
    hget* sismember smembers
"""

KNOWN = (
    Row("prompt", "waits for a line at the terminal", "builtins getpass", "input getpass"),
    Row("prompt", "waits for a line at the terminal", "click typer", "confirm prompt"),
    Row("prompt", "waits for a line at the terminal", "questionary rich", "ask input"),
    Row("prompt", "waits for a line at the terminal", "sys.stdin", "readline"),
    Row("log", "logs", "builtins click pprint sys.stderr sys.stdout", "print pprint echo write"),
    Row("log", "logs", _LOGS, "*"),
    Row("clock", "reads the clock", "arrow datetime django.utils pendulum", "now today utcnow"),
    Row("clock", "reads the clock", "time", "monotonic* perf_counter* time time_ns"),
    Row("chance", "makes a new id", "nanoid shortuuid ulid", "generate new ULID uuid"),
    Row("chance", "makes a new id", "secrets uuid", "token_* uuid1 uuid4 uuid7"),
    Row(
        "chance",
        "draws by chance",
        "numpy.random random secrets",
        "choice choices gauss rand* sample shuffle uniform",
    ),
    Row("request", "sends an HTTP request", f"{_HTTP} http.client", "request stream"),
    Row("request", "sends an HTTP request", _HTTP, "post"),
    Row("unclear", "sends an HTTP request", _HTTP, "delete patch put"),
    Row("request", "sends an HTTP request", "urllib.request", "urlopen"),
    Row("fetch", "fetches live data", _HTTP, "get"),
    Row("fetch", "makes a live search", _SEARCH, "download history invoke run search* text"),
    Row("write", "sends mail", _MAIL, "mail_admins send send_* sendmail"),
    Row("write", "posts a message", _CHAT, "chat_post* execute files_upload* reply* send send_*"),
    Row("write", "sends a message", "twilio vonage", "create send*"),
    Row(
        "write",
        "moves money or makes a record of it",
        _PAYMENTS,
        "capture* charge confirm create* pay payout refund* sale send_invoice transfer*",
    ),
    Row("overwrite", "changes a payment record", _PAYMENTS, "cancel delete modify update"),
    Row("statement", "writes to a database", _SQL, "exec execute* fetch fetchrow fetchval run"),
    Row("write", "inserts a row", _SQL, "add add_all bulk_* copy_* create"),
    Row("unclear", "commits to a database", _SQL, "commit"),
    Row("overwrite", "changes a row", _SQL, "delete merge"),
    Row("write", "inserts a record", _DOCUMENTS, "add bulk_write insert insert_* push"),
    Row("overwrite", "changes a record", _DOCUMENTS, "delete* index replace_one set up*"),
    Row("write", "adds to a Redis key", "redis", "decr* hincr* incr* lpush publish rpush xadd"),
    Row("overwrite", "sets a Redis key", "redis", "delete hset mset sadd set setex setnx"),
    Row("read", "reads stored data", f"{_SQL} {_DOCUMENTS} redis", _READS),
    Row(
        "write",
        "puts a message on a queue",
        _QUEUES,
        "apply basic_publish delay enqueue* produce publish send send_*",
    ),
    Row("write", "puts a message on a queue", "asyncio multiprocessing queue", "put put_nowait"),
    Row("model", "calls a model", "boto3 aioboto3", "converse* invoke_model*"),
    Row(
        "write",
        "changes something in the cloud",
        _CLOUD,
        """
        add append begin_* create create_* delete delete_* insert insert_* invoke publish put_*
        reboot_* run run_* send send_* start_* stop_* submit_* terminate_* upload*
        """,
    ),
    Row("write", "makes a record in a service", _TRACKERS, "add_* append create create_* merge"),
    Row("write", "adds rows to a sheet", "gspread", "append_row* insert_row*"),
    Row("open", "appends to a file", "aiofiles builtins io pathlib", "open"),
    Row(
        "write", "moves or removes a file", "os pathlib shutil", "move remove rename rmtree unlink"
    ),
    Row("overwrite", "writes a file", "pathlib shutil", "copy* write_bytes write_text"),
    Row("command", "runs a command", "subprocess", "call check_* getoutput Popen run"),
    Row("command", "runs a command", "asyncio os", "create_subprocess_* popen system"),
    Row("model", "calls a model", _CHAT_MODELS, "batch generate invoke predict stream"),
    Row(
        "model",
        "calls a model",
        _MODELS,
        "chat complete completion create generate* parse send_message stream",
    ),
    Row("model", "calls a model", "agents.Runner pydantic_ai", "run run_sync"),
    Row("model", "calls a model", "strands", "__call__ invoke structured_output"),
    Row("overwrite", "writes to a store", "langgraph.store", "delete put"),
    Row("read", "reads a store", "langgraph.store", "get search"),
    Row(
        "none",
        "",
        f"""
        {_SQL} {_HTTP} {_MODELS} {_CHAT_MODELS} ag_ui copilotkit deepagents dotenv jinja2 langchain
        langchain_core langgraph matplotlib numpy pandas plotly pydantic streamlit wfengine yaml
        """,
        "*",
    ),
)
"""Nothing else in the standard library is an effect."""

CARRIERS = frozenset({"configurable", "context", "deps"})
"""Attributes in which a framework hands the project's own objects to its code."""

BY_NAME = (
    Row("log", "logs", "", "critical debug error exception info log log_* warn warning"),
    Row("log", "logs", "", "record_event record_metric* trace_* track_*"),
    Row(
        "none",
        "",
        "",
        """
        create_*agent create_*chain create_*client create_*config create_*context create_*engine
        create_*llm create_*message create_*model create_*pool create_*prompt create_*session
        create_*span create_*tool create_*tools create_*trace post_process* send_log send_progress
        send_status
        """,
    ),
    Row("model", "calls a model or a chain", "", "generate_content invoke"),
    Row(
        "statement",
        "writes to a database",
        "",
        "exec execute execute_query execute_sql executemany fetchrow fetchval",
    ),
    Row("unclear", "commits to a database", "", "commit"),
    Row("add", "inserts a row", "", "add add_all"),
    Row("request", "sends a request", "", "post"),
    Row("open", "appends to a file", "", "open"),
    Row(
        "overwrite",
        "stores something",
        "",
        """
        *_if_absent *_if_not_exists *_or_create claim claim_* create_or_* put put_* save save_*
        setnx update_* upsert* write_bytes write_text
        """,
    ),
    Row(
        "write",
        "acts on something outside",
        "",
        """
        append_row* book book_* cancel_* charge charge_* chat_post* create create_* delay
        deploy deploy_* enqueue* incr increment* insert_* issue_* notify notify_*
        pay pay_* place_order post_* publish publish_* refund refund_* reserve reserve_* send send_*
        sendmail submit submit_* transfer transfer_* upload upload_* withdraw
        """,
    ),
    Row("unclear", "acts on something outside", "", "apply delete delete_* patch"),
    Row("unclear", "runs something", "", "call_tool exec_* execute_*"),
    Row("fetch", "makes a live search", "", "quote search search_* *_search"),
    Row("read", "reads outside data", "", _READS),
)
"""For a package that no row above knows, or a receiver of unknown type. These are guesses."""

BY_RECEIVER = (
    Row("log", "logs", "langfuse metrics span statsd telemetry trace tracer tracing", "*"),
    Row("none", "", "parser prompt template", "invoke"),
    Row("read", "reads outside data", "retriever", "invoke"),
)
"""These come before `BY_NAME`. In place of packages, they list the last word of the receiver."""

READING_COMMANDS = frozenset(
    {"cat", "diff", "find", "grep", "head", "log", "ls", "pwd", "rev-parse", "rg", "show", "status"}
    | {"describe", "get", "list", "plan", "which", "--dry-run", "--version"}
    | {"clone", "fetch", "fmt", "validate", "--check"}
    | {"flake8", "lint", "mypy", "pylint", "pytest", "test"}
)
"""Words of commands that only read, or that do no harm if they are run again."""
READING_ENDPOINTS = frozenset(
    {"check", "embeddings", "graphql", "lookup", "preview", "query", "quote", "search", "token"}
    | {"rerank", "retrieve", "validate"}
)
"""The last steps of addresses that take a POST and change nothing."""

LOGGING_ENDPOINTS = frozenset({"logs", "loki", "metrics", "telemetry", "traces"})
"""Steps of addresses that take logs and measurements."""

LABEL_KEYS = ("event", "event_type", "kind", "type")
"""The entries of a message that say what kind of message it is."""
PROGRESS_WORDS = frozenset(
    {"heartbeat", "log", "node", "progress", "stage", "status", "step", "thinking", "trace"}
)
"""Words in the kind of a message that only tells how far a run has come."""

IDEMPOTENCY_KEYS = ("idempoten", "clienttoken", "clientrequesttoken", "dedup", "paypalrequestid")
"""Parts of a keyword or a header, in lower case and without separators."""
