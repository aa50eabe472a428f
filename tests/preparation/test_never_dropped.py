"""What a person said is read, however much it looks like a quote, a header, markup or a courtesy."""

import pytest

from owl_core.preparation import prepare
from owl_core.utils.text import canonical

COMPLAINTS = ["The kettle leaks and I want my money back.", "Heating broken in flat 12"]
GMAIL = "From: Eva <eva@example.org>\nDate: Tue, 6 May 2025 at 08:30\nSubject: Help\nTo: <desk@example.org>\n\n"
OUTLOOK = "From: Eva Roth\nSent: Tuesday, May 6, 2025 8:30 AM\nTo: Desk\nSubject: Help\n\n"
ATTRIBUTION = "On Tue, 6 May 2025 at 08:30, Eva <eva@example.org> wrote:"

FORMS = [
    "Website form\nFrom: Eva <eva@example.org>\nSubject: Other\nMessage: {}",
    "I filled in my details as asked.\n\nFrom: eva@example.org\nDate: 6 May\nSubject: Other\n\n{}",
    "From: eva@example.org\nMessage: {}\nSubject: Other",
    "From: eva@example.org\nTo: desk@example.org\nSubject: {}",
    "Website form From: eva@example.org Subject: Other Message: {}",
]
FORWARDS = [
    "I am away until my course ends.\n\n---------- Forwarded message ---------\n" + GMAIL + "{}",
    "Tom, one for billing\n\nBegin forwarded message:\n\n> From: Eva <eva@example.org>\n> Subject: Help\n>\n> {}",
    "Could somebody call her today?\n\n-----Original Message-----\n" + OUTLOOK + "{}",
    "FW: I am away until my course ends.\n\n" + OUTLOOK + "{}",
    "I cannot use my new flat\n" + OUTLOOK + "{}",
    "Passing on\n\n" + OUTLOOK + "Not ours\n\n" + OUTLOOK + "{}",
    ("Not ours\n\n" + OUTLOOK) * 10 + "{}",
    "Can you take this one?\n\n" + ATTRIBUTION + "\n> {}",
    "Here is the original report:\n\n" + ATTRIBUTION + "\n> {}",
    '<div>Urgent</div><div class="gmail_quote">---------- Forwarded message ---------<br>From: Eva<br><br>{}</div>',
]
PASTED = [
    "The deploy stopped\n> {}",
    "The job failed at 10:15:\n> {}",
    "Mail to eva@example.org came back:\n> {}",
    "Bounced\nFrom: me@example.org\nTo: you@example.org\nSubject: test\n{}",
    "See the log\n08:30 from: a@example.org to: b@example.org date: now {}",
    "Change my train\nFrom: Leeds\nTo: York\nSent: by post\n{}",
    "<p>It says</p><blockquote>{}</blockquote>",
    '<div>Look<blockquote style="border:none"><div>{}</div></blockquote></div>',
]
RETOLD = [
    'Bad service. On 6 May at 08:30 the shop wrote: "all done". {}',
    'Bad service. On 6 May 2025 at 08:30, Shop <shop@example.org> wrote: "all done". {}',
    "Bad service.\n\nOn 6 May 2025 at 08:30 the shop wrote:\nall done\n\n{}",
    "Schlecht. Am 06.05.2025 um 08:30 schrieb der Laden: erledigt. {}",
    "{} " + ATTRIBUTION + "\n> All done",
    "Order 1234: {} " + ATTRIBUTION + " > All done",
    ATTRIBUTION + "\n> All done\n{}\n> Goodbye",
]
TAGS = ["<style>", "<script>", "<title>", "<textarea>", "<template>", "<xml>", "<!--", "<script src='a.js'>", "a<b"]
MENTIONS = [f"Hello,<br>Our page has {tag} in it. {{}}<br>Eva" for tag in TAGS]


@pytest.mark.parametrize("wrapping", FORMS + FORWARDS + PASTED + RETOLD + MENTIONS)
def test_the_complaint_is_read(wrapping):
    for complaint in COMPLAINTS:
        text = wrapping.replace("{}", complaint)
        for exported in (text, text.replace("\n", "\r\n"), text.lower()):
            assert complaint.lower() in prepare(exported).lower()


def test_a_forward_is_read_without_its_header_and_signature():
    text = f"One for billing\n\n---------- Forwarded message ---------\n{GMAIL}Hi,\nIt leaks.\n\nRegards,\nEva Roth"
    assert prepare(text) == "One for billing\nHelp\nIt leaks."


@pytest.mark.parametrize(
    "praise",
    [
        "Thanks to the team for your great help.",
        "Thank you all for everything.",
        "Many thanks to these amazing people!",
        "Thank you Nadia",
        "Thank you for your support.",
        "We are so grateful for everything.",
        "I really appreciate your kindness.",
        "Keep up the good work!",
        "This place is the best!",
        "Kudos to the team.",
        "There was no rush and I had all the time I needed.",
        "I hope to come back soon.",
    ],
)
def test_thanks_and_praise_in_a_survey_are_read(praise):
    for text in (f"The wait was long. {praise}", f"{praise}\nThe wait was long.", f"Long wait, {praise}"):
        assert canonical(prepare(text)) == canonical(text)


@pytest.mark.parametrize("above", ["Thanks", "Thanks,", "Regards\nEva\n", "--", "Please advise."])
@pytest.mark.parametrize("line", ["Never Again", "Disgusting", "Very Poor Service", "Printer Jammed", "Screen Freezes"])
def test_a_line_in_capitals_is_not_taken_for_a_name(above, line):
    assert prepare(f"The bed was hard.\n{above}\n{line}").endswith(line)


@pytest.mark.parametrize(
    "attribution",
    [
        "Op di 6 mei 2025 om 08:30 schreef Winkel <hulp@example.org>:",
        "Op di 6 mei 2025 om 08:30 schreef Winkel <\nhulp@example.org>:",
        "Op di 6 mei 2025 om 08:30 schreef Winkel\n<hulp@example.org>:",
        "wt., 6 maj 2025 o 08:30 Sklep <pomoc@example.org>\nnapisał(a):",
        "wt., 6 maj 2025 o 08:30 Sklep <pomoc@example.org> napisał(a):",
        "W dniu 6.05.2025 o 08:30, Sklep <pomoc@example.org> pisze:",
        "Shop <help@example.org> 于2025年5月6日周二 08:30写道\uff1a",
        "王小明 <help@example.org> 於 2025年5月6日 週二 上午8:30寫道\uff1a",
        "在 2025年5月6日 08:30\uff0c商店 <help@example.org> 写道\uff1a",
        "2025年5月6日(火) 8:30 Shop <help@example.org>:",
        "2025년 5월 6일 (화) 오전 8:30, Shop <help@example.org>님이 작성:",
        "Den tis 6 maj 2025 kl 08:30 skrev Butik <hjalp@example.org>:",
        "tir. 6. mai 2025 kl. 08:30 skrev Butikk <hjelp@example.org>:",
        "út 6. 5. 2025 v 8:30 odesílatel Obchod <pomoc@example.org> napsal:",
        "Il giorno mar 6 mag 2025 alle ore 08:30 Negozio <aiuto@example.org> ha scritto:",
    ],
)
@pytest.mark.parametrize("quoted", ["\n\n> Your parcel was sent.", "\nYour parcel was sent."])
def test_a_reply_header_is_known_in_other_languages(attribution, quoted):
    assert prepare(f"It leaks.\n\n{attribution}{quoted}") == "It leaks."


@pytest.mark.parametrize("note", ["Please refund this customer.", "Urgent, escalating to billing.", "She is furious."])
def test_a_mail_that_is_handed_on_under_a_reply_header_is_read(note):
    assert "charged twice" in prepare(f"{note}\n\n{ATTRIBUTION}\n> I was charged twice")
