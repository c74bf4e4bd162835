//! Telling what kind of failure an error message reports.
//!
//! Providers use status codes freely and end their messages with advice, so what a message says
//! has happened counts first, then its advice, and its status last.

use jiff::SignedDuration;
use regex_lite::Regex;

use super::text::pattern;
use crate::core::{FailureKind, minutes};

/// A refusal that lasts longer than this is a usage limit, whatever it is called.
pub const LONGEST_THROTTLE: SignedDuration = minutes(5);

/// The kind of failure in normalised `text`. `wait` is the wait that the provider names, and
/// `long_countdown` says that the harness will not retry for a long time.
pub fn classify(text: &str, wait: Option<SignedDuration>, long_countdown: bool) -> FailureKind {
    use FailureKind::{Auth, Billing, Other, Transient, UsageLimit};

    let from_google = text.contains("gemini-api") || text.contains("quota exceeded for ");
    let status = status(text);
    // A link to a page about billing or limits says nothing about this failure.
    let words = pattern!(r#"https?://[^ "']*|[_-]"#).replace_all(text, " ");
    let says = |pattern: &Regex| pattern.is_match(&words);

    let long_wait = wait.is_some_and(|wait| wait > LONGEST_THROTTLE);
    let spent = says(spent());
    let full_window = spent && says(window());
    let no_money = says(no_money());
    let throttled = says(throttle()) && !says(pattern!(r"per ?day"));
    let rate = says(rate()) || status == Some(429);
    let cooling = says(pattern!(r"cool(?:ing|ed)? ?down"));
    let about_a_limit = spent || rate || cooling || no_money || says(pattern!("limit|quota"));

    if says(worked_round()) && !says(advice_to_switch()) || says(notice()) && !says(refusal()) {
        return Other;
    }
    if says(too_big()) && !no_money && status != Some(402) && !(spent && long_wait) {
        return Other;
    }
    if long_wait && (about_a_limit || throttled) {
        return UsageLimit;
    }
    if no_money && !throttled {
        let lifts = wait.is_some() && words.contains("reset");
        let short_window = full_window && !says(pattern!("month|spend|budget"));
        return if lifts || short_window { UsageLimit } else { Billing };
    }
    if says(banned()) {
        return Auth;
    }
    if throttled && !long_countdown {
        return Transient;
    }
    if full_window || says(usage_limit()) {
        return UsageLimit;
    }
    // OpenAI says this of an empty account, and Google of any quota.
    let check_billing = says(pattern!("billing details|insufficient quota"));
    if status == Some(402) || check_billing && wait.is_none() && !from_google {
        return Billing;
    }
    if cooling || says(spent_quota()) && !from_google || long_countdown && about_a_limit {
        return if wait.is_some() && !says(pattern!("quota exhausted")) {
            Transient
        } else {
            UsageLimit
        };
    }
    if rate || from_google || check_billing {
        // A plan's rate limit is its allowance, unless it lifts in a moment.
        let allowance = spent && wait.is_none() && says(pattern!(r"\bplan\b|subscription"));
        return if allowance { UsageLimit } else { Transient };
    }
    if says(hit_a_limit()) || wait.is_some() && words.contains("limit") {
        UsageLimit
    } else if says(advice_to_pay()) {
        Billing
    } else if says(signed_out()) || matches!(status, Some(401 | 403)) {
        Auth
    } else if says(fault()) || status >= Some(500) || status == Some(408) {
        Transient
    } else {
        Other
    }
}

fn status(text: &str) -> Option<u16> {
    let status =
        pattern!(r#"(?:^|error:? |status["']?:? ?|http |code["']?:? ?["']?|[(\[])([45]\d\d)\b"#);
    status.captures(text)?[1].parse().ok()
}

/// The harness has found a way to go on. In the middle of a clause, "switching" is only advice.
fn worked_round() -> &'static Regex {
    pattern!(
        r"now using|(?:automatically|have|been) switched",
        r"|(?:^|[^a-z ] *|  |\b(?:now|automatically|auto) )switching (?:from|to) ",
    )
}

fn advice_to_switch() -> &'static Regex {
    pattern!(r"consider[^.]*switching|switching [^,·]{0,60} (?:may|might|could|would) ")
}

/// Warnings and status lines, which speak of limits and report no failure.
fn notice() -> &'static Regex {
    pattern!(
        r"approaching|close to your|nearing|% (?:left|remaining)|\b\d\d?% (?:of|used)",
        r#"|"status": ?"allowed|limit has (?:been )?reset|limit reset ·"#,
    )
}

fn refusal() -> &'static Regex {
    pattern!(
        r"(?:hit|reached|exceeded) (?:your|the|its) [^.·]{0,40}limit|limit (?:reached|exceeded)"
    )
}

/// Limits on one request or one run, which no wait will lift.
fn too_big() -> &'static Regex {
    pattern!(
        r"context (?:limit|window|length)",
        r"|(?:prompt|input|conversation|message|request) (?:is )?too long",
        r"|too large|output token (?:max|limit)|max tokens|max(?:imum)? (?:session )?turns|maximum number of (?:turns|tokens)",
        r"|(?:size|recursion|length|model token) limit",
    )
}

/// Something has run out.
fn spent() -> &'static Regex {
    pattern!(
        r"\bhit\b|reached|exceed|exhaust|used (?:up|all)|(?:run|ran|are|re) out of|depleted|rate limited"
    )
}

/// An allowance that belongs to a stretch of time.
fn window() -> &'static Regex {
    pattern!(
        r"(?:\b(?:hour(?:s|ly)?|\d+h|day|daily|week(?:ly)?|month(?:ly)?|session|today's)\b\)?",
        r"(?: [a-z0-9.]+){0,3} ?(?:limit|quota|usage|allowance|allocation|cap\b|window)",
        r"|per ?(?:day|week|month)|(?:limit|quota|usage|allowance)[^.]{0,30}",
        r"(?:for (?:today|\d+ hours?)",
        r"|(?:this|the|current) (?:day|week|month|(?:billing )?(?:cycle|period))))",
    )
}

fn usage_limit() -> &'static Regex {
    pattern!(
        r"usage ?limit|usage (?:exceeded|is paused|cap\b|quota)|allowance",
        r"|free (?:[a-z]+ ){0,2}(?:quota|usage)",
        r#"|"status": ?"rejected"|per day|daily quota"#,
    )
}

fn spent_quota() -> &'static Regex {
    pattern!(
        r"quota (?:has been |is |was )?(?:reached|exhausted|exceeded|used up)",
        r"|(?:exhausted|reached|exceeded|used up) (?:your|the) [^.]{0,30}(?:quota|capacity)|reached quota",
    )
}

fn hit_a_limit() -> &'static Regex {
    pattern!(
        r"(?:hit|reached|exceeded) (?:your|the|its) [^.·]{0,40}limit",
        r"|(?:opus|sonnet|plan|message) limit (?:reached|exceeded|hit)",
    )
}

/// Rates that recover within a minute.
fn throttle() -> &'static Regex {
    pattern!(
        r"not your usage limit|per ?(?:min|sec)|/min|\b(?:tpm|rpm|qps|qpm)\b|concurren",
        r"|increase your quota limit",
    )
}

/// Words that mean a usage limit if the wait is long, and a passing fault if not.
fn rate() -> &'static Regex {
    pattern!(r"rate ?limit|too ?many ?(?:requests|tokens)|throttl|resource (?:has been )?exhausted")
}

/// The money, or the plan, is not there.
fn no_money() -> &'static Regex {
    pattern!(
        r"credit balance|out of (?:extra usage|usage|credits|funds)|credits? (?:depleted|exhausted|limit)",
        r"|insufficient ?(?:[a-z]+ )?(?:balance|credit|funds)|insufficient user quota",
        r"|balance (?:is )?(?:too low|insufficient|not enough|exhausted|depleted)",
        r"|(?:no|enough|requires usage|requires more) credits|arrear|overdue|payment required",
        r"|spend limit reached|(?:monthly|individual) spend|spend(?:ing)? cap|(?:hard|spending) limit",
        r"|budget (?:has been |limit )?(?:exceeded|reached)|exceeded ?budget|key limit exceeded",
        r"|billing (?:error|not)|(?:plan|subscription|package|trial) (?:has )?(?:expired|ended)",
        r"|to use codex with|seat type|disabled (?:by your admin|for your org)|set to \$0",
        r"|usage not included|plan does not (?:yet )?include|terminal quota|billing limit",
        r"|(?:exceeded|depleted|used up|used all) (?:[a-z]+ ){0,4}credits\b",
    )
}

fn advice_to_pay() -> &'static Regex {
    pattern!(r"(?:add|buy|purchase) (?:[a-z]+ )?(?:credit|funds)|top ?up|recharge|payment")
}

fn banned() -> &'static Regex {
    pattern!(
        r"(?:comply with|violat)[^.]{0,40}fair us|(?:account|organization|key) (?:has been |is |was )?",
        r"(?:suspended|disabled|banned|deactivated|locked)",
    )
}

fn signed_out() -> &'static Regex {
    pattern!(
        r"/login|not (?:logged|signed) in|(?:log|sign) in again|authenticat|unauthorized",
        r"|(?:invalid|incorrect|missing) (?:x )?(?:api ?key|bearer|(?:access )?token\b)",
        r"|api key (?:is missing|not valid|expired)",
        r"|(?:oauth|refresh) token|token (?:has )?(?:expired|revoked)",
    )
}

/// Overload, or the network.
fn fault() -> &'static Regex {
    pattern!(
        r"overloaded|(?:at|no) capacity|high (?:demand|load|traffic)|temporar|timed out|timeout",
        r"|connection|(?:unable to|cannot) connect|disconnected|network|econn|enotfound|socket",
        r"|fetch failed|error sending request|server (?:error|is busy)|bad gateway|service unavailable",
        r"|(?:retry|try again) (?:shortly|in a moment)",
    )
}
