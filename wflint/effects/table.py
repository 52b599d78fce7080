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
    # The arguments, or the calls that follow, tell which of the above these are.
    "statement",
    "request",
    "open",
    "command",
    "add",
    "built",
]


class Row(NamedTuple):
    kind: Kind
    does: str
    """Completes a sentence that starts with the call."""
    packages: str
    calls: str
    needs_an_origin: bool = False
    """Unless its object is seen to be imported or handed in, a write is only "unclear", and any
    other call is nothing."""


MAKES_AN_ID = "makes a new id"
INSERTS = ("inserts a record", "inserts a row", "writes to a database")

_HTTP = "aiohttp curl_cffi httplib2 httpx niquests requests urllib3"
_SQL = """
    aiomysql aiosqlite asyncpg cx_Oracle databases django.db duckdb flask_sqlalchemy mysql MySQLdb
    oracledb psycopg psycopg2 psycopg_pool pymssql pymysql pyodbc snowflake sqlalchemy sqlite3
    sqlmodel neo4j peewee prisma tortoise
"""
_MAIL = "aiosmtplib django.core.mail fastapi_mail flask_mail mailjet_rest postmarker resend"
_MAIL += " mailchimp_transactional sendgrid smtplib yagmail"
_CHAT = "aiogram discord discord_webhook pymsteams slack slack_bolt slack_sdk telebot telegram"
_SOCIAL = "atproto mastodon praw tweepy"
_PAYMENTS = "adyen braintree paypalrestsdk plaid razorpay square stripe"
_QUEUES = "aio_pika aiokafka arq celery confluent_kafka dramatiq kafka kombu nats pika rq"
_CLOUD = "aioboto3 aiobotocore azure boto3 botocore docker google.cloud kubernetes"
_TRACKERS = "atlassian github gitlab hubspot jira notion_client pyairtable simple_salesforce zenpy"
_DOCUMENTS = """
    beanie elasticsearch firebase_admin google.cloud.firestore motor postgrest pymongo supabase
"""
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
    Row("chance", MAKES_AN_ID, "nanoid shortuuid ulid", "generate new ULID uuid"),
    Row("chance", MAKES_AN_ID, "secrets uuid", "token_* uuid1 uuid4 uuid7"),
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
    Row("log", "logs", _CHAT, "send_chat_action"),
    Row("write", "posts a message", _CHAT, "chat_post* execute files_upload* reply* send send_*"),
    Row("write", "posts a message", _SOCIAL, "create_tweet reply send_post status_post submit"),
    Row("read", "reads outside data", f"{_PAYMENTS} {_CLOUD}", "create_presigned* create_preview"),
    Row("write", "sends a message", "twilio vonage", "create send*"),
    Row(
        "write",
        "moves money or makes a record of it",
        _PAYMENTS,
        "capture* charge confirm create* pay payout refund* sale send_invoice transfer*",
    ),
    Row("overwrite", "changes a payment record", _PAYMENTS, "cancel delete modify update"),
    Row("statement", "writes to a database", _SQL, "exec execute* fetch fetchrow fetchval run"),
    Row("add", "inserts a row", _SQL, "add add_all"),
    Row("write", "inserts a row", _SQL, "bulk_* copy_* create create_many"),
    Row("overwrite", "writes a table or a file", "pandas", "to_csv to_sql"),
    Row("unclear", "commits to a database", _SQL, "commit"),
    Row("overwrite", "changes a row", _SQL, "delete merge"),
    Row("write", "inserts a record", _DOCUMENTS, "add bulk_write insert insert_* push"),
    Row("overwrite", "changes a record", _DOCUMENTS, "delete* *_and_update index replace* set up*"),
    Row("write", "adds to a Redis key", "redis", "decr* hincr* incr* lpush rpush xadd"),
    Row("write", "publishes a message", "redis", "publish"),
    Row("overwrite", "sets a Redis key", "redis", "delete hset mset sadd set setex setnx"),
    Row("read", "reads stored data", f"{_SQL} {_DOCUMENTS} redis", _READS),
    Row(
        "write",
        "puts a message on a queue",
        _QUEUES,
        "apply basic_publish delay enqueue* produce publish send send_*",
    ),
    Row("write", "puts a message on a queue", "asyncio multiprocessing queue", "put put_nowait"),
    Row("write", "starts a workflow", "temporalio.client", "execute_workflow start_workflow"),
    Row("model", "calls a model", "boto3 aioboto3", "converse* invoke_model*"),
    Row("built", "changes something in the cloud", "googleapiclient", "append create insert send"),
    Row(
        "write",
        "changes something in the cloud",
        _CLOUD,
        """
        create create_* insert insert_* invoke publish put_events put_record* run run_* send send_*
        start_* submit_*
        """,
    ),
    Row(
        "unclear",
        "changes something in the cloud",
        f"{_CLOUD} googleapiclient",
        "begin_* delete delete_* put_* reboot_* stop_* terminate_* upload*",
    ),
    Row("overwrite", "changes a record in a service", _TRACKERS, "add_to_* add_watcher"),
    Row("write", "makes a record in a service", _TRACKERS, "add_* append create create_* merge"),
    Row("write", "adds rows to a sheet", "gspread", "append_row* insert_row*"),
    Row("open", "appends to a file", "aiofiles builtins io pathlib", "open"),
    Row("write", "moves a file", "os pathlib shutil", "move rename"),
    Row("unclear", "removes a file", "os pathlib shutil", "remove rmtree unlink"),
    Row("overwrite", "writes a file", "pathlib shutil", "copy* write_bytes write_text"),
    Row("command", "runs a command", "subprocess", "call check_* getoutput Popen run"),
    Row("command", "runs a command", "asyncio os", "create_subprocess_* popen system"),
    Row("unclear", "runs code that it is given", "builtins", "exec"),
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
    Row("write", "sends mail", "", "send*_email send*_mail sendmail"),
    Row("write", "sends a message", "", "chat_post* post_message send*_sms send_slack*"),
    Row(
        "write",
        "moves money",
        "",
        """
        charge charge_card charge_customer pay pay_invoice pay_order refund refund_customer
        refund_order refund_payment withdraw
        """,
    ),
    Row("write", "queues a job", "", "apply_async delay"),
    Row(
        "write",
        "makes a record",
        "",
        """
        append_row* create*_booking create*_charge create*_comment create*_invoice create*_issue
        create*_order create*_payment create*_refund create*_reservation create*_ticket insert_many
        insert_one place_order
        """,
    ),
    Row(
        "unclear",
        "acts on something outside",
        "",
        "send_*chunk send_*event send_*token send_json send_text send_*typing* send_*update",
    ),
    Row(
        "write",
        "acts on something outside",
        "",
        """
        book book_* create*_account create*_event create*_record create*_request create*_user
        deploy deploy_* enqueue* insert_* issue_* notify notify_* post_* reserve reserve_* send_*
        submit_* transfer transfer_*
        """,
        needs_an_origin=True,
    ),
    Row(
        "unclear",
        "acts on something outside",
        "",
        """
        apply cancel_* create create_* delete delete_* incr increment* patch publish publish_* send
        submit upload upload_*
        """,
    ),
    Row("unclear", "runs something", "", "call_tool exec_* execute_*"),
    Row("fetch", "makes a live search", "", "quote search_* *_search"),
    Row(
        "fetch", "makes a live search", "", "search", needs_an_origin=True
    ),  # Patterns have one too.
    Row("read", "reads outside data", "", _READS),
)
"""For a package that no row above knows, or a receiver of unknown type. These are guesses."""

BY_RECEIVER = (
    Row("log", "logs", "langfuse metrics span statsd telemetry trace tracer tracing", "*"),
    Row("none", "", "parser prompt template", "invoke"),
    Row("read", "reads outside data", "retriever", "invoke"),
    Row(
        "write", "sends a message", "email emails mail mailer notifier slack sms smtp", "post send"
    ),
    Row(
        "write",
        "makes a record",
        "bookings charges invoices issues orders payments refunds tickets",
        "create submit",
    ),
)
"""These come before `BY_NAME`. In place of packages, they list the last word of the receiver."""

READING_COMMANDS = frozenset(
    {"cat", "diff", "find", "grep", "head", "log", "ls", "pwd", "rev-parse", "rg", "show", "status"}
    | {"clone", "describe", "fetch", "fmt", "get", "list", "plan", "validate", "which"}
    | {"check", "flake8", "lint", "mypy", "pylint", "pytest", "ruff", "test", "typecheck"}
    | {"add", "build", "checkout", "config", "init", "mkdir", "pull", "switch"}
)
"""Words of commands that only read, or that do no harm if they are run again."""
ACTING_COMMANDS = frozenset({"apply", "commit", "create", "deploy", "publish", "push"})
"""A command that has one of these words acts, though it may have one of the above too."""
TRYING_OPTIONS = frozenset({"--check", "--dry-run", "--version"})
"""With one of these, no command acts."""
READING_ENDPOINTS = frozenset(
    {"check", "embeddings", "graphql", "lookup", "preview", "query", "quote", "search", "token"}
    | {"access_token", "access_tokens", "login", "rerank", "retrieve", "tokens", "validate"}
    | {"analyze", "calculate", "classify", "estimate", "moderations", "parse", "quotes", "score"}
    | {"render", "status", "translate", "verify"}
)
"""The last steps of addresses that take a POST and change nothing."""
WRITING_ENDPOINTS = frozenset(
    {"approval", "booking", "charge", "comment", "create", "email", "invoice", "issue", "job"}
    | {"mail", "notification", "notify", "order", "pay", "payment", "payout", "pull", "refund"}
    | {"reservation", "send", "start", "submit", "ticket", "transfer", "webhook"}
    | {"hook", "message", "postmessage", "sendmessage"}
)
"""Steps of addresses that make or send something, in the singular and in lower case."""

LOGGING_ENDPOINTS = frozenset({"logs", "loki", "metrics", "telemetry", "traces"})
"""Steps of addresses that take logs and measurements."""

LABEL_KEYS = ("event", "event_type", "kind", "type")
"""The entries of a message that say what kind of message it is."""
TIME_KEYS = ("at", "time", "timestamp", "ts")
"""The entries of an event that say when it happened."""
PROGRESS_WORDS = frozenset(
    {"heartbeat", "log", "node", "progress", "stage", "status", "step", "thinking", "trace"}
)
"""Words in the kind of a message that only tells how far a run has come."""

ADDING_OPERATORS = frozenset({"$inc", "$mul", "$push"})
"""With one of these keys, the update of a document adds up."""
DRY_RUNS = frozenset({"DryRun", "dry_run", "dryRun", "validate_only"})
"""Keywords that have a call checked and not carried out."""
IDEMPOTENCY_KEYS = ("idempoten", "clienttoken", "clientrequesttoken", "dedup", "paypalrequestid")
"""Parts of a keyword or a header, in lower case and without separators."""
