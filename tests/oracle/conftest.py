import collections


def pytest_terminal_summary(terminalreporter):
    """Counts the networks that were drawn again because the oracle could not judge them."""
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    properties = [dict(report.user_properties) for report in reports]
    cases = [each["redrawn"] for each in properties if "redrawn" in each]
    if cases:
        reasons = collections.Counter(reason for redrawn in cases for reason in redrawn)
        terminalreporter.write_line(f"oracle: {len(cases)} judged, {reasons.total()} redrawn")
        for reason, count in reasons.most_common():
            terminalreporter.write_line(f"  {count}: {reason}")
