"""The steps that find a problem in another spelling or in other words. A build that looks for neither loads none."""
