/** Any other string is allowed too, and editors still suggest the known ones. */
type OrOther<Known extends string> = Known | (string & {});

type UsageCode =
  | "bad_command"
  | "bad_config"
  | "bad_storage"
  | "bad_option"
  | "bad_setting"
  | "bad_tool"
  | "not_started"
  | "setting_fixed"
  | "stopped";
type InputCode =
  "bad_arguments" | "bad_cron" | "bad_key" | "bad_kind" | "bad_relay" | "bad_seed" | "bad_url" | "too_long";
type AgentCode = "bad_model" | "no_listing" | "no_model" | "no_skill" | "not_active" | "skipped" | "timeout";
type RelayCode = "clock_ahead" | "no_relay" | "relay_silent" | "unconfirmed" | "unreadable_record";
type RemoteCode = "interrupted" | "no_method" | "refused" | "unreachable";
type BunkerCode = "bad_bunker_link" | "bad_session" | "bunker_refused";
type SignerCode = BunkerCode | "bad_signer" | "no_cipher" | "no_extension" | "read_only" | "signer_unavailable";
type StorageCode =
  "damaged_storage" | "newer_storage" | `storage_${"closed" | "damaged" | "failed" | "foreign" | "too_new"}`;
type RequestCode = "context_overflow" | "invalid_api_key" | "invalid_base_url" | "out_of_credit" | "rate_limited";
type AnswerCode = "bad_response" | "blank_answer" | "request_refused" | "response_too_large";
type ModelCode = `model_${"forbidden" | "not_found" | "timeout" | "unavailable" | "unreachable"}` | RequestCode;

/** The codes of the errors that a program may want to handle. A tool's own errors reach only the model. */
export type ErrorCode = OrOther<
  UsageCode | InputCode | AgentCode | RelayCode | RemoteCode | SignerCode | StorageCode | ModelCode | AnswerCode
>;

type MessageWarning =
  | "clock"
  | "early_message"
  | "future_message"
  | "room_message"
  | "inbox"
  | "audience"
  | "message_dropped"
  | "unreadable_message";
type RunWarning =
  "answer_waiting" | "budget" | "credit" | "model_fallback" | "model_omission" | "prompt" | "run_failed" | "summary";
type RelayWarning =
  | "crowded_second"
  | "event_refused"
  | "handover"
  | "presence"
  | "relay_unheard"
  | "relay_withholds_dms"
  | "stranger_reply";
type StateWarning =
  "history" | "journal" | "settings" | "skill" | "storage" | "store" | "trigger" | "trigger_dropped" | "wallet";
type RuntimeWarning = "channel" | "listener" | "remote" | "signer_unavailable" | "stop" | "tools" | "waiting";

/** The codes of an agent's `warning` events. */
export type WarningCode = OrOther<MessageWarning | RunWarning | RelayWarning | StateWarning | RuntimeWarning>;

/** Reports something wrong that does not stop the agent. */
export type Warn = (code: WarningCode, message: string) => void;
