from ramura.reports.contents import report_sections as report_sections
