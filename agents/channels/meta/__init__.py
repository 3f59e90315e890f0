"""What WhatsApp and Instagram share, since both are Meta's."""
