"""A run's report: one HTML file that needs nothing else."""

from netsim.reporting.page import report_html, write_report

__all__ = ["report_html", "write_report"]
