"""A run's report: one HTML file that needs nothing else."""

from netsim.reporting.page import measure_blocks, report_html, write_report

__all__ = ["measure_blocks", "report_html", "write_report"]
