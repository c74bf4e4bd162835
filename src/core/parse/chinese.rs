//! Chinese error messages, put into the English words that the other rules read.

use super::text::pattern;

/// Earlier entries win, so a phrase comes before the words in it.
const GLOSSARY: &[(&str, &str)] = &[
    ("余额不足|余额已用|余额已耗尽|欠费|无可用资源包", "insufficient balance"),
    ("额度不足|积分不足|预扣费|令牌额度已用尽", "insufficient credit"),
    ("套餐已到期|套餐已过期|订阅已过期|订阅已到期", "plan has expired"),
    ("充值", "top up"),
    (
        "令牌已过期|无效的令牌|令牌无效|密钥无效|身份验证|鉴权|认证失败|未授权|重新登录",
        "unauthorized",
    ),
    ("封禁|已被禁用|锁定|违规|公平使用", "account suspended"),
    ("上下文|超长|过长", "context length"),
    ("并发", "concurrent"),
    ("每分钟|分钟内", "per minute"),
    ("速率限制|频率|频繁|限流|限速|请求过多|过快", "rate limit"),
    ("负载|繁忙|拥挤|访问量过大|算力不足|无可用渠道|暂时不可用", "overloaded"),
    ("请稍后|请稍候", "retry shortly"),
    ("超时|网络错误|网络异常|内部错误", "server error"),
    ("冷却", "cooldown"),
    ("即将", "approaching"),
    ("使用上限|用量上限|使用限制|用量限制|使用限额", "usage limit"),
    ("限额|额度|配额", "quota"),
    ("上限|限制", "limit"),
    ("达到|已达|超出|超过|超限|用完|用尽|耗尽|已满", "reached"),
    ("费用|消费", "cost"),
    ("每日|今日|当日|每天|单日", "daily"),
    ("每周|本周", "weekly"),
    ("每月|本月", "monthly"),
    ("重置时间|恢复时间|刷新时间", "reset time"),
    ("等待", "wait"),
];

const TIME_WORDS: &[(&str, &str)] = &[
    ("个小时|小时", "hours"),
    ("秒钟|秒", "seconds"),
    ("明天|明日|次日", "tomorrow"),
    ("北京时间", ""),
];

pub fn is_chinese(text: &str) -> bool {
    text.contains(|c| ('一'..='鿿').contains(&c))
}

/// Normalised `text` with the words that matter in English, and each time after its verb.
pub fn glossed(text: &str) -> String {
    let rewrites = [
        (pattern!(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?日"), "$1-$2-$3 "),
        (pattern!(r"(\d\d?) ?月 ?(\d\d?) ?日"), "$1-$2 "),
        (pattern!(r"(\d\d?) ?[点时] ?(\d\d) ?分"), "$1:$2"),
        (pattern!(r"(\d\d?) ?点"), "$1:00"),
        (pattern!(r"(\d) ?天"), "$1 days "),
        (pattern!(r"(\d) ?分钟?([^内钟])"), "$1 minutes $2"),
        (
            pattern!(
                r"((?:tomorrow +)?\d[0-9a-z :./+()-]*?) *(?:[之以]?后)?(?:自动|再)?",
                r"(?:重置|恢复|刷新|重试|再试|解除)",
            ),
            " resets $1 ",
        ),
    ];
    let text = rewrites.iter().fold(translate(text, TIME_WORDS), |text, (pattern, replacement)| {
        pattern.replace_all(&text, *replacement).into_owned()
    });
    translate(&text, GLOSSARY).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn translate(text: &str, glossary: &[(&str, &str)]) -> String {
    glossary.iter().fold(text.to_owned(), |text, (words, english)| {
        words.split('|').fold(text, |text, word| text.replace(word, &format!(" {english} ")))
    })
}
