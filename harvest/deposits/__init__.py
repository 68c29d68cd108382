"""Depositing and curating on InvenioRDM, live, under a person's own key."""
