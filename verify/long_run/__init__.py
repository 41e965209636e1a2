"""What `python -m verify` does.

job.py        what one process is to do; processes.py starts and watches such processes
worker.py     does a job: schedule.py shares its time among the work of plan.py
filling.py    work that fills each cell of the coverage once, and ends
searching.py  work that draws random programs for ever
report.py     adds up what the jobs have covered
"""
