//! Error messages of each form. The answers are model-labelled.

use auto_continue::core::FailureKind::{self, *};
use auto_continue::core::parse;
use jiff::ZonedDateTime;
use rstest::rstest;

const NIGHT: &str = "2027-01-04T01:00[Europe/Berlin]";

fn reading(text: &str, now: &str) -> (FailureKind, Option<String>) {
    let now: ZonedDateTime = now.parse().unwrap();
    let failure = parse::failure(text, now.timestamp(), now.time_zone());
    (failure.kind, failure.reset.map(|reset| format!("{:.0}", reset.at)))
}

#[rstest]
#[case::local_clock("Session limit reached ∙ resets 4am", NIGHT, "2027-01-04T03:00:00Z")]
#[case::named_zone(
    "You’ve hit your limit · resets 9:15pm (America/Argentina/Buenos_Aires)",
    NIGHT,
    "2027-01-04T00:15:00Z"
)]
#[case::old_zone_name(
    "You've hit your limit · resets 8am (Asia/Katmandu)",
    NIGHT,
    "2027-01-04T02:15:00Z"
)]
#[case::posix_sign(
    "Usage limit reached. Your limit will reset at 11pm (Etc/GMT+3).",
    NIGHT,
    "2027-01-04T02:00:00Z"
)]
#[case::offset(
    "Usage limit reached. Access resets at 9:30 AM GMT+5:30.",
    NIGHT,
    "2027-01-04T04:00:00Z"
)]
#[case::abbreviation(
    "Daily limit reached. Your quota resets at midnight PT",
    NIGHT,
    "2027-01-04T08:00:00Z"
)]
#[case::just_past(
    "You've hit your usage limit. Try again at 1:00 AM.",
    "2027-01-04T01:00:45[Europe/Berlin]",
    "2027-01-04T00:00:00Z"
)]
#[case::tomorrow(
    "You've hit your usage limit. Try again at 12:30 AM.",
    NIGHT,
    "2027-01-04T23:30:00Z"
)]
#[case::the_word_tomorrow(
    "You've reached your daily limit. It resets tomorrow at 9am",
    NIGHT,
    "2027-01-05T08:00:00Z"
)]
#[case::weekday(
    "You've hit your weekly limit · resets Thursday at 2pm",
    NIGHT,
    "2027-01-07T13:00:00Z"
)]
#[case::this_weekday_gone(
    "You've hit your weekly limit · resets Mon 12:30am",
    NIGHT,
    "2027-01-10T23:30:00Z"
)]
#[case::year_end(
    "You've hit your weekly limit · resets Jan 2, 6pm (UTC)",
    "2026-12-29T12:00[UTC]",
    "2027-01-02T18:00:00Z"
)]
#[case::leap_day(
    "You've hit your weekly limit · resets Feb 29 at 1am (UTC)",
    "2028-02-25T12:00[UTC]",
    "2028-02-29T01:00:00Z"
)]
#[case::ordinal(
    "You've hit your usage limit. Try again\n at Jan 21st, 2027 11:05 PM.",
    NIGHT,
    "2027-01-21T22:05:00Z"
)]
#[case::day_first("Weekly limit reached (resets 03:16 on 9 Jan)", NIGHT, "2027-01-09T02:16:00Z")]
#[case::date_alone(
    "You've hit your usage limit. It will reset when your monthly cycle ends on 2/3/2027.",
    NIGHT,
    "2027-02-02T23:00:00Z"
)]
#[case::iso(
    "You have reached your API usage limits. You will regain access on 2027-02-01 at 00:00 UTC.",
    NIGHT,
    "2027-02-01T00:00:00Z"
)]
#[case::clocks_forward(
    "You've hit your limit · resets 5am",
    "2027-03-28T00:30[Europe/Berlin]",
    "2027-03-28T03:00:00Z"
)]
#[case::second_time_round(
    "You've hit your limit · resets 2:20am",
    "2027-10-31T02:40+02:00[Europe/Berlin]",
    "2027-10-31T01:20:00Z"
)]
#[case::words(
    "You've hit your usage limit, or try again in 1 day, 2 hours and 3 minutes.",
    NIGHT,
    "2027-01-05T02:03:00Z"
)]
#[case::compact("Your quota will reset after 2h5m9s.", NIGHT, "2027-01-04T02:05:09Z")]
#[case::vague(
    "You've hit your usage limit. Try again in less than a minute.",
    NIGHT,
    "2027-01-04T00:01:00Z"
)]
#[case::colours(
    "\x1b[1;31mYou've hit your limit\x1b[0m ·\x1b[2m resets 6am\x1b[0m\r\n",
    NIGHT,
    "2027-01-04T05:00:00Z"
)]
#[case::epoch("Claude AI usage limit reached|1799031600", NIGHT, "2027-01-04T03:00:00Z")]
#[case::field_before_prose(
    r#"{"type":"usage_limit_reached","message":"try again in 9 hours","resets_at":1799031600}"#,
    NIGHT,
    "2027-01-04T03:00:00Z"
)]
#[case::header("429 Too Many Requests\nRetry-After: 7200", NIGHT, "2027-01-04T02:00:00Z")]
#[case::spend_cap_with_a_reset(
    "You've hit your monthly spend limit · your 5-hour limit resets 3am (UTC)",
    NIGHT,
    "2027-01-04T03:00:00Z"
)]
#[case::beijing_unsaid(
    "API Error: Request rejected (429) · Usage limit reached for 5 hour. The limit will reset at 2027-01-04 08:00:25",
    NIGHT,
    "2027-01-04T00:00:25Z"
)]
#[case::not_beijing_after_all(
    "Usage limit reached. Your limit will reset at 2027-01-04 03:00:00",
    NIGHT,
    "2027-01-04T02:00:00Z"
)]
#[case::chinese_date(
    "本周额度已用完，将于2027年1月6日 10:30恢复，或充值后继续",
    NIGHT,
    "2027-01-06T02:30:00Z"
)]
#[case::chinese_wait("已达到使用上限，请在 2 小时 15 分钟后重试", NIGHT, "2027-01-04T02:15:00Z")]
#[case::chinese_label(
    "今日配额已耗尽。重置时间：2027-01-05 00:00:00（北京时间）",
    NIGHT,
    "2027-01-04T16:00:00Z"
)]
#[case::chinese_escaped(
    r#"{\"message\":\"\u9650\u989d\u5c06\u5728 2027-01-04 12:00:00 \u91cd\u7f6e\"}"#,
    NIGHT,
    "2027-01-04T04:00:00Z"
)]
#[case::month_and_day(
    "The weekly quota is exhausted and will reset at 01-07 06:00:00 UTC.",
    NIGHT,
    "2027-01-07T06:00:00Z"
)]
#[case::cooldown_field(
    r#"{"code":"model_cooldown","reset_seconds":900,"reset_time":"15m"}"#,
    NIGHT,
    "2027-01-04T00:15:00Z"
)]
#[case::milliseconds("429 slow down retry-after-ms=600000", NIGHT, "2027-01-04T00:10:00Z")]
#[case::http_date("429 Retry-After: Mon, 04 Jan 2027 05:00:00 GMT", NIGHT, "2027-01-04T05:00:00Z")]
#[case::long_countdown(
    "Too Many Requests [retrying in 3h 2m attempt #1]",
    NIGHT,
    "2027-01-04T03:02:00Z"
)]
#[case::advice_to_sign_in(
    "403 Daily quota used up, resets in 4h. Please run /login or add credits.",
    NIGHT,
    "2027-01-04T04:00:00Z"
)]
#[case::automatic_compaction(
    "Prompt is too long · automatic compaction failed: You've hit your session limit · resets 4am",
    NIGHT,
    "2027-01-04T03:00:00Z"
)]
#[case::typed_compaction(
    "Error during compaction: You've hit your weekly limit · resets Jan 6, 4am",
    NIGHT,
    "2027-01-06T03:00:00Z"
)]
fn limits_with_a_reset(#[case] text: &str, #[case] now: &str, #[case] expected: &str) {
    assert_eq!(reading(text, now), (UsageLimit, Some(expected.to_owned())));
}

#[rstest]
#[case("You've hit your 5-hour limit", UsageLimit)]
#[case("You've hit your limit · resets 3pm (Mars/Olympus)", UsageLimit)]
#[case("You've reached your Fable limit for this week", UsageLimit)]
#[case("API Error: Server is temporarily limiting requests (not your usage limit)", Transient)]
#[case("exceeded retry limit, last status: 429 Too Many Requests", Transient)]
#[case("API Error: 503 upstream connect error", Transient)]
#[case("Unable to connect to API (ECONNRESET)", Transient)]
#[case("You've hit your monthly spend limit · raise it at example.com", Billing)]
#[case("Your group's usage limit is set to $0", Billing)]
#[case("You exceeded your current quota, please check your plan and billing details.", Billing)]
#[case("unexpected status 401: Bad key", Auth)]
#[case("Invalid API key · Fix external API key", Auth)]
#[case("You've used 90% of your session limit · resets 4am", Other)]
#[case("You've reached the context window limit", Other)]
#[case("", Other)]
#[case(
    "API Error: 403 You've reached your 5-hour usage limit. To go on now, buy extra usage or upgrade your plan.",
    UsageLimit
)]
#[case(
    "API Error: Request rejected (429) · All credentials for this model are cooling down",
    UsageLimit
)]
#[case("429 week allocated quota exceeded", UsageLimit)]
#[case("The usage limit has been reached [retrying in 8s attempt #3]", UsageLimit)]
#[case(r#"429 {"quotaId":"RequestsPerDayPerProject","message":"Quota exceeded for metric x","retryDelay":"20s"}"#, UsageLimit)]
#[case("403 You've reached your limit of concurrent requests", Transient)]
#[case("429 请求过于频繁，请稍后再试", Transient)]
#[case("429 This would exceed your rate limit of 4,000 output tokens per minute", Transient)]
#[case("429 账户已欠费，请充值", Billing)]
#[case("429 Insufficient balance [retrying in 20m attempt #9]", Billing)]
#[case("429 Your coding plan has expired", Billing)]
#[case("402 This needs more than you have: add credits, or ask for fewer max_tokens", Billing)]
#[case("403 Insufficient permissions for this model", Auth)]
#[case("429 Your account has been suspended", Auth)]
#[case("Prompt is too long · automatic compaction failed: the summary was empty", Other)]
#[case("429 Your plan does not include this model", Billing)]
#[case("已达到今日费用上限", UsageLimit)]
#[case("Daily limit reached. Switching to a smaller model.", Other)]
#[case("Daily limit reached - switching to a smaller model", Other)]
#[case("Weekly limit reached. Wait, or consider switching to another model.", UsageLimit)]
#[case("Weekly limit reached. Consider upgrading, switching to Auto, or waiting.", UsageLimit)]
#[case("Weekly limit reached. You can go on by switching to another model.", UsageLimit)]
#[case("Weekly limit reached. Switching to another model may help.", UsageLimit)]
#[case("Overloaded. Try switching to another model.", Transient)]
fn the_rest_have_no_time(#[case] text: &str, #[case] expected: FailureKind) {
    assert_eq!(reading(text, NIGHT), (expected, None));
}

#[rstest]
#[case("Rate limit reached on requests per min. Please try again in 12s.", "00:00:12")]
#[case(
    "You exceeded your current quota, check your billing details. Please retry in 40s.",
    "00:00:40"
)]
#[case("503 Overloaded. Try again in 20 minutes.", "00:20:00")]
#[case("请求频率过高，请 30 秒后再试", "00:00:30")]
fn a_passing_fault_keeps_the_time_that_it_names(#[case] text: &str, #[case] clock: &str) {
    assert_eq!(reading(text, NIGHT), (Transient, Some(format!("2027-01-04T{clock}Z"))));
}

#[rstest]
#[case("You've hit your Opus limit · resets 3pm", Some("opus"))]
#[case("Sonnet weekly limit reached", Some("sonnet"))]
#[case(
    "You’ve hit your usage limit for GPT-5.3-Codex-Spark. Switch to another model now, or try again at 3 PM.",
    Some("gpt-5.3-codex-spark")
)]
#[case("Usage limit reached for gemini-2.5-pro. Access resets at 9 PM.", Some("gemini-2.5-pro"))]
#[case("All credentials for model glm-4.7 are cooling down", Some("glm-4.7"))]
#[case("All credentials for this model are cooling down", None)]
#[case("Usage limit reached for 5 hour.", None)]
#[case("You've hit your weekly limit · /model opus uses it faster", None)]
fn a_models_own_limit_names_the_model(#[case] text: &str, #[case] expected: Option<&str>) {
    assert_eq!(parse::limited_model(text).as_deref(), expected);
}
